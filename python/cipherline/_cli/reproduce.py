"""`cipherline reproduce`."""

from __future__ import annotations

import os
import sys

from .._reproduce import DEFAULT_FOLDER, reproduce
from .._reproduce.parts import PARTS
from . import options as shared
from .printing import print_json, print_table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace
    from collections.abc import Iterable, Sequence

    from .._types import Document


def declare(commands: shared.Commands) -> None:
    about = "run the papers' experiments, score their claims, and compare all schemes"
    parser = commands.add_parser("reproduce", help=about, description=about)
    parser.add_argument(
        "paper", nargs="?", metavar="PAPER", help=f"one of {', '.join(PARTS)} (default: all)"
    )
    parser.add_argument(
        "--quick",
        action="store_true",
        help="shrink the machines and trace nothing; only indicative",
    )
    meaning = "only set the workloads beside what the papers say of theirs"
    parser.add_argument("--characters", action="store_true", help=meaning)
    parser.add_argument("--gap", metavar="DIR", help="the folder in which the GAP suite was built")
    parser.add_argument(
        "--out",
        default=DEFAULT_FOLDER,
        metavar="DIR",
        help=f"folder for results; those in it are reused (default: {DEFAULT_FOLDER})",
    )
    shared.add_cluster(parser)
    shared.add_force(parser)
    shared.add_json(parser)
    parser.set_defaults(execute=execute)


def execute(options: Namespace) -> None:
    try:
        document = reproduce(
            options.paper,
            quick=options.quick,
            out=options.out,
            characters=options.characters,
            gap=options.gap,
            **shared.cluster_of(options),
            force=options.force,
            progress=True,
        )
    except KeyboardInterrupt:
        print("finished runs are kept; the same command resumes", file=sys.stderr)
        raise
    from .._reproduce.scorecard import INDICATIVE

    (print_json if options.json else print_scorecard)(document)
    if document["indicative"]:
        print(INDICATIVE, file=sys.stderr)
    for what, name in [("scorecard", "scorecard.md"), ("figures", "figures")]:
        print(f"{what}: {os.path.join(options.out, name)}", file=sys.stderr)


def print_scorecard(document: Document) -> None:
    from .._reproduce import scorecard

    for paper in document["papers"]:
        claims = [claim for claim in document["claims"] if claim["paper"] == paper["name"]]
        print(f"{paper['name']}. {scorecard.conditions(paper)}")
        _print_rows(scorecard.trait_rows(paper))
        if claims:
            _print_rows(scorecard.claim_rows(claims))
            print(*scorecard.causes(claims), "", sep="\n")
    if comparison := document["comparison"]:
        _print_rows(scorecard.scheme_rows(comparison))
        print(scorecard.choice(comparison))
        _print_rows(scorecard.held_out_rows(comparison))
    if document["claims"]:
        _print_rows(scorecard.tally(document["claims"]))


def _print_rows(rows: Iterable[Sequence[object]]) -> None:
    header, *body = rows
    print_table(body, [*map(str, header)])
    print()

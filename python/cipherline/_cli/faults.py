"""`cipherline faults`."""

from __future__ import annotations

import sys

from .._campaigns import faults
from . import options as shared
from .printing import print_json, print_table, print_warnings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace

    from .._types import Document

OUTCOMES = ("corrected", "detected", "silent", "harmless")
ENTROPY_SHARES = ("right_is_low", "wrong_is_high", "told_apart")


def declare(commands: shared.Commands) -> None:
    about = "inject bit and chip errors into the model of a scheme, and test its pads"
    parser = commands.add_parser("faults", help=about, description=about)
    parser.add_argument("--scheme", required=True, metavar="NAME|FILE.toml")
    parser.add_argument("--trials", metavar="N", help="of each error at each site (default: 1000)")
    parser.add_argument(
        "--workload",
        action="append",
        help="a built-in program whose data takes Counter-light's entropy test; repeatable",
    )
    shared.add_campaign(parser)
    parser.set_defaults(execute=execute)


def execute(options: Namespace) -> None:
    document = faults(
        options.scheme,
        trials=options.trials,
        workloads=options.workload,
        **shared.campaign_of(options),
        progress=sys.stderr.isatty(),
    )
    print_warnings([document])
    if options.json:
        print_json(document)
        return
    print(f"Percent of {document['trials']:,} trials, with 95% intervals:")
    rows = [
        (row["site"], ", ".join(row["ecc"]), row["fault"], *_shares(row, OUTCOMES))
        for row in document["faults"]
    ]
    print_table(rows, ("site", "ECC", "fault", *OUTCOMES), range(3, 7))
    if failed := sum(row["malfunctions"] for row in document["faults"]):
        print(f"{failed:,} trials failed before their error was injected.")
    if document["entropy"]:
        print("\nCounter-light's entropy test, in percent of lines:")
        header = ("workload", "lines", *(name.replace("_", " ") for name in ENTROPY_SHARES))
        tests = document["entropy"]
        rows = [(t["workload"], f"{t['lines']:,}", *_shares(t, ENTROPY_SHARES)) for t in tests]
        print_table(rows, header, range(1, 5))
    _print_randomness(document["randomness"])


def _shares(row: Document, names: tuple[str, ...]) -> list[str]:
    percent = [[100 * row[name][key] for key in ("share", "low", "high")] for name in names]
    return ["{:.1f} ({:.1f}-{:.1f})".format(*figures) for figures in percent]


def _print_randomness(results: list[Document]) -> None:
    print("\nNIST SP 800-22 p-values of pads (* is below 0.01, as 1% are by chance):")
    rows: dict[str, list[str]] = {}
    for result in results:
        mark = "" if result["passed"] else "*"
        rows.setdefault(result["test"], [result["test"]]).append(f"{mark}{result['p_value']:.4f}")
    streams = dict.fromkeys(f"over {result['stream']}" for result in results)
    print_table(rows.values(), ("test", *streams), range(1, 3))

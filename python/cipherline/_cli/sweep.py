"""`cipherline sweep`."""

from __future__ import annotations

import sys

from .._choices import BASELINE
from .._machine import machine_of
from .._native import SimulationError
from .._sweep import Sweep
from . import options as shared
from .printing import (
    interval,
    print_json,
    print_range_note,
    print_table,
    print_warnings,
    slowdown_heading,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace

    from .._study.outcomes import Outcome

FORMAT_VERSION = 1


def declare(commands: shared.Commands) -> None:
    about = "run a study: workloads x schemes x varied settings x seeds"
    parser = commands.add_parser("sweep", help=about, description=about)
    parser.add_argument("study", metavar="STUDY.toml")
    parser.add_argument(
        "--out", required=True, metavar="DIR", help="folder for results; those in it are reused"
    )
    shared.add_plugins(parser)
    shared.add_cluster(parser)
    shared.add_force(parser)
    shared.add_json(parser)
    parser.set_defaults(execute=execute)


def execute(options: Namespace) -> None:
    import shlex

    places = shared.cluster_of(options)
    sweep = Sweep(
        options.study,
        options.out,
        force=options.force,
        plugins=options.plugin,
        progress=True,
        **places,
    )
    try:
        sweep.run()
    except KeyboardInterrupt:
        print("finished runs are kept; the same command resumes", file=sys.stderr)
        raise
    print_warnings([sweep.warnings()])
    if options.json:
        runs = [{"status": outcome.status, **vars(outcome)} for outcome in sweep.outcomes]
        counts = {"made": sweep.made, "reused": sweep.reused}
        print_json({"format_version": FORMAT_VERSION, **counts, "runs": runs})
    else:
        _print_summary(sweep.outcomes)
    notes = [f"runs: {sweep.made} made, {sweep.reused} reused"]
    if sweep.earlier:
        notes.append(f"the study before: {sweep.earlier}")
    if sweep.is_in_place:
        notes.append(f"results: {sweep.folder.path / 'results.csv'}")
        notes.append(f"for figures: cipherline report {shlex.quote(options.out)}")
    print(*notes, sep="\n", file=sys.stderr)
    if failure := sweep.failure():
        raise SimulationError(failure)


def _print_summary(outcomes: list[Outcome]) -> None:
    from .._study.summary import summary_rows

    rows = [row for row in summary_rows(outcomes) if row["scheme"] != row.get("baseline", BASELINE)]
    if not any(row["normalized_time"] for row in rows):
        return
    # The last rows are the mean over the workloads, or those of the only one.
    workload, keys = rows[-1]["workload"], ["scheme", *outcomes[0].varied]
    rows = [row for row in rows if row["workload"] == workload]
    schemes = [row["scheme"] for row in rows]
    rows.sort(key=lambda row: schemes.index(row["scheme"]))
    unprotected = next(it.result for it in outcomes if it.result)
    print(f"{workload}, on the {machine_of(unprotected, keys)}")
    claims = ("trusts", "reach")
    cells = [
        [*(row[key] for key in keys), interval(row), *(row[key] or "-" for key in claims)]
        for row in rows
    ]
    print_table(cells, (*keys, slowdown_heading(rows[0]), *claims), range(1, len(keys) + 1))
    print_range_note(rows)

"""`cipherline compare`."""

from __future__ import annotations

import sys

from .._choices import BASELINE
from .._compare import Comparison
from .._course import course_of, state_of
from .._guarantees import guarantee_of
from .._machine import machine_of, placement_of
from .._rows import traffic_shares
from .._summaries import figure, provenance
from .._variants import PLACEMENTS, time_ratio
from . import options as shared
from . import program
from .breakdowns import print_breakdowns
from .printing import (
    interval,
    print_claims,
    print_json,
    print_range_note,
    print_table,
    print_warnings,
    slowdown_heading,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace

    from .._report.comparison import ComparisonFolder
    from .._types import Document

DEFAULT_FOLDER = "cipherline-results"


def declare(commands: shared.Commands) -> None:
    about = "run every scheme on every workload, relative to no protection or to a baseline"
    parser = commands.add_parser("compare", help=about, description=about)
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help=shared.WORKLOAD_HELP)
    parser.add_argument(
        "--schemes",
        required=True,
        action="append",
        metavar="A,B",
        help="names or TOML files; none is always included",
    )
    shared.add_baseline(parser)
    parser.add_argument(
        "--vary-placement",
        action="store_true",
        help="run again with huge and with scattered pages, and show how the ranking changes",
    )
    parser.add_argument(
        "--out",
        metavar="DIR",
        help=f"folder for the report and results (default: {DEFAULT_FOLDER}; with --json, none)",
    )
    for add in (shared.add_machine, shared.add_run, shared.add_jobs, shared.add_force):
        add(parser)
    shared.add_json(parser)
    program.add_options(parser)
    parser.set_defaults(execute=execute)


def execute(options: Namespace) -> None:
    schemes = ",".join(options.schemes)
    workloads = [*options.workloads, *filter(None, [program.program_of(options)])]
    machine, relative = shared.choices_of(options), (options.baseline, options.vary_placement)
    comparison = Comparison(workloads, schemes, machine, options.jobs, *relative)
    out = DEFAULT_FOLDER if options.out is None and not options.json else options.out
    folder = None if out is None else comparison.folder(out, options.force)
    if groups := comparison.run(progress=sys.stderr.isatty()):
        results = [result for group in groups for result in group]
        try:
            print_warnings(results)
            if options.json:
                print_json(results)
            else:
                _print_tables(groups)
        finally:
            # A reader that leaves early, as `head` does, must not cost the results.
            if folder is not None:
                _keep(results, folder)
    if failure := comparison.failure():
        raise failure


def _keep(results: list[Document], folder: ComparisonFolder) -> None:
    if earlier := folder.write(results):
        print(f"the comparison before: {earlier}", file=sys.stderr)
    print(f"figure: {folder.path / 'comparison.png'}", file=sys.stderr)
    print(f"report: {folder.path / 'report.html'}", file=sys.stderr)


def _print_tables(groups: list[list[Document]]) -> None:
    from .._study.findings import findings_of_comparison
    from .._study.summary import summary_rows

    for results in groups:
        _print_workload(results)
    outcomes = findings_of_comparison([it for results in groups for it in results]).outcomes
    schemes = [*{it.scheme: it.result for it in outcomes if it.result}.values()]
    if sum(results[0]["normalized_time"] is not None for results in groups) > 1:
        _print_means(groups, summary_rows(outcomes)[-len(schemes) :])
    print_claims([result["scheme"] for result in schemes])
    if len({guarantee_of(result) for result in schemes[1:]}) > 1:
        print("\nThese schemes give unequal guarantees: weigh each cost against the last columns.")


def _print_means(groups: list[list[Document]], means: list[Document]) -> None:
    is_of_all = all(results[0]["normalized_time"] for results in groups)
    print("geometric mean over the workloads" + " that have a slowdown" * (not is_of_all))
    rows = [(row["scheme"], interval(row)) for row in means]
    print_table(rows, ("scheme", slowdown_heading(means[0])), range(1, 2))
    print()


def _print_workload(results: list[Document]) -> None:
    first = results[0]
    settings = first["settings"]
    print(
        f"{first['workload']['name']} on the {machine_of(first)}: {settings['run.mode']} mode,"
        f" {settings['engine.release']} release, {state_of(results)}"
    )
    print(f"({provenance(first)}; {course_of(first)})")
    kinds = [kind for kind in traffic_shares(first) if kind != "data"]
    rows = [
        {
            "scheme": result["scheme"]["name"],
            slowdown_heading(first): interval(result),
            "IPC": figure(result["ipc"], "{:.3f}"),
            "miss ns": figure(result["miss_latency_ns"]["mean"], "{:.1f}"),
            "p99": figure(result["miss_latency_ns"]["p99"], "{:.0f}"),
            "misses": figure(result["miss_latency_ns"]["count"], "{:,}"),
            **{kind: figure(traffic_shares(result)[kind], "{:.2f}") for kind in kinds},
            "limited by": result["limited_by"] or "-",
        }
        for result in results
    ]
    header = [name for name in rows[0] if name in kinds or any(row[name] != "-" for row in rows)]
    numbers = range(1, header.index(kinds[-1]) + 1)
    print_table(([row[name] for name in header] for row in rows), header, numbers)
    print_range_note(results)
    _print_placements(results)
    if first["simulated_ns"] is not None and first["workload"]["has_own_clock"]:
        print("(the trace's own clock fixes its time, so there is no slowdown)")
    print(f"({kinds[0]} to {kinds[-1]}: extra traffic per byte of data)\n")
    print_breakdowns(results)


def _print_placements(results: list[Document]) -> None:
    name = results[0].get("baseline", BASELINE)
    baseline = next(result for result in results if result["scheme"]["name"] == name)
    for variant, changes in PLACEMENTS.items():
        ratios = [(it["scheme"]["name"], time_ratio(it, baseline, variant)) for it in results]
        listed = [
            f"{scheme} {ratio - 1:+.1%}" for scheme, ratio in ratios if ratio and scheme != name
        ]
        if listed and baseline["normalized_time"]:
            print(f"(with {placement_of(changes)}: {', '.join(listed)})")

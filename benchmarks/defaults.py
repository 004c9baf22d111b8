"""What a run with no option costs on each built-in, and whether doubling it moves its answer."""

from typing import Any

import cipherline
from cipherline._statistics import normalize

from .harness import Measurement, default_run, measure, parser_for, print_header, print_row

WINDOWS = 256


def main() -> None:
    parser = parser_for(__doc__, repeats=False)
    parser.add_argument("workloads", nargs="*", help="by default every built-in program")
    parser.add_argument("--scheme", default="sc64")
    parser.add_argument("--double", action="store_true", help="takes several times as long")
    options = parser.parse_args()
    costs = ["CPU s", "Peak, GiB", "Warm-up, M", "Covered, M", "Slowdown"]
    print_header("Workload", *costs, *["Doubled"] * options.double)
    for workload in options.workloads or [entry["name"] for entry in cipherline.list("workloads")]:
        run, slowdown = _against_none([workload], options.scheme)
        steady = run.result["steady"]
        lengths = steady["warmup_instructions"], steady["covered_instructions"]
        cells = [f"{run.cpu_seconds:.0f}", f"{run.peak_bytes / 2**30:.1f}"]
        cells += [*(f"{length / 1e6:,.0f}" for length in lengths), slowdown]
        if options.double:
            cells.append(_against_none([workload, *_doubled(run.result)], options.scheme)[1])
        print_row(f"`{workload}`", *cells)


def _doubled(result: Any) -> list[str]:
    """Nothing is skimmed, so this also tests what the default passes over."""
    warmup = 2 * result["steady"]["warmup_instructions"]
    length = 2 * result["steady"]["covered_instructions"] // len(result["cores"])
    share = 2 * result["instructions"] * result["sampling"]["timed_share"] / length
    settings = ["counters.start=lived", f"sampling.period={length // WINDOWS}"]
    settings.append(f"sampling.share={share / len(result['cores']):.6f}")
    options = ["--repeat", f"--warmup={warmup}", f"--instructions={length}"]
    return options + [f"--set={setting}" for setting in settings]


def _against_none(arguments: list[str], scheme: str) -> tuple[Measurement, str]:
    run, unprotected = (measure(default_run(*arguments, "--scheme", it)) for it in (scheme, "none"))
    result = run.result
    normalize(result, unprotected.result)
    time, error = result["normalized_time"], result["normalized_time_ci95"] or 0
    return run, f"{time - 1:.1%} ±{100 * error:.1f}"


if __name__ == "__main__":
    main()

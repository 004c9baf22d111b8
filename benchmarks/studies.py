"""Two workers against one on a study, and lifetime against timed mode on `pagerank`."""

import os
import sys
import tempfile
import time
from pathlib import Path

from .harness import cipherline_run, fastest, measure, parser_for, print_header, print_row

# Twelve runs, with the baselines.
STUDY = """
workloads = ["gups:updates=100M"]
schemes = ["sc64", "xts"]
seeds = [1, 2, 3, 4]
settings.run.warmup = 0
settings.run.instructions = "{instructions}"
"""


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--only", choices=["workers", "modes"], help="default: both")
    parser.add_argument("--study-instructions", default="20M", metavar="N", help="of each run")
    parser.add_argument("--workload", default="pagerank", help="for the modes")
    parser.add_argument("--instructions", default="50M", metavar="N", help="for the modes")
    parser.add_argument("--schemes", default="none,sgx1", metavar="A,B", help="for the modes")
    options = parser.parse_args()
    if options.only != "modes":
        _workers(options.study_instructions, options.repeats)
    if options.only is None:
        print()
    if options.only != "workers":
        run = [options.workload, "--instructions", options.instructions]
        _modes(run, options.schemes.split(","), options.repeats)


def _workers(instructions: str, repeats: int) -> None:
    if (os.cpu_count() or 1) < 2:
        print("warning: two workers need two cores", file=sys.stderr)
    rounds = [[_sweep_seconds(instructions, jobs) for jobs in (1, 2)] for _ in range(repeats)]
    one, two = map(min, zip(*rounds, strict=True))
    print_header("Workers", "Wall time, s", "Against one")
    for jobs, seconds in ((1, one), (2, two)):
        print_row(str(jobs), f"{seconds:.1f}", f"{one / seconds:.2f}")


def _sweep_seconds(instructions: str, jobs: int) -> float:
    """The whole command, from an empty folder: validation, the cluster's start and the tables."""
    with tempfile.TemporaryDirectory() as folder:
        study = Path(folder, "study.toml")
        study.write_text(STUDY.format(instructions=instructions))
        sweep = [sys.executable, "-m", "cipherline", "sweep", str(study), "--out", folder]
        started = time.perf_counter()
        measure([*sweep, "--jobs", str(jobs)])
        return time.perf_counter() - started


def _modes(run: list[str], schemes: list[str], repeats: int) -> None:
    print_header("Scheme", "Timed, CPU s", "Lifetime, CPU s", "Ratio", "Without set-up")
    for scheme in schemes:
        modes = [
            cipherline_run(*run, "--scheme", scheme, "--mode", m) for m in ("timed", "lifetime")
        ]
        modes.append([*modes[-1], "--instructions", "1"])
        timed, lifetime, set_up = (best.cpu_seconds for best in fastest(modes, repeats))
        figures = timed, lifetime, timed / lifetime, (timed - set_up) / (lifetime - set_up)
        print_row(f"`{scheme}`", *(f"{figure:.1f}" for figure in figures))


if __name__ == "__main__":
    main()

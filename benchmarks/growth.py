"""What ten times the trace costs in time and memory, and what starting the command costs."""

import sys
import tempfile
from pathlib import Path

from .harness import cipherline_run, fastest, parser_for, positive, print_header, print_row
from .patterns import write_pattern

STARTS = 20


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--schemes", metavar="A,B", default="none,sc64")
    parser.add_argument("--requests", type=positive, default=500_000, help="in the shorter trace")
    options = parser.parse_args()
    print_header("Scheme", "Short, s", "Long, s", "Ratio", "Short, MiB", "Long, MiB")
    with tempfile.TemporaryDirectory() as folder:
        short, long = write_pattern("random_rw", options.requests, folder), Path(folder) / "long"
        # The same lines again, since memory does follow the footprint.
        with long.open("wb") as file:
            file.writelines(short.read_bytes() for _ in range(10))
        for scheme in options.schemes.split(","):
            machine = ["--system", "ddr4-reference", "--scheme", scheme]
            runs = fastest(
                [cipherline_run(trace, *machine) for trace in (short, long)], options.repeats
            )
            seconds = [run.cpu_seconds for run in runs]
            peaks = [run.result["host"]["peak_memory_bytes"] / 2**20 for run in runs]
            figures = [*seconds, seconds[1] / seconds[0], *peaks]
            print_row(f"`{scheme}`", *(f"{figure:.1f}" for figure in figures))

    command = str(Path(sys.executable).with_name("cipherline"))
    bare, ours = fastest([[sys.executable, "-c", "pass"], [command, "--help"]], STARTS)
    print()
    print_header("`python -c pass`, ms", "`cipherline --help`, ms", "Ratio")
    figures = [1e3 * bare.cpu_seconds, 1e3 * ours.cpu_seconds, ours.cpu_seconds / bare.cpu_seconds]
    print_row(*(f"{figure:.1f}" for figure in figures))


if __name__ == "__main__":
    main()

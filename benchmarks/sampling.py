"""Normalized time from timed windows beside that of the fully timed run, on the built-ins."""

import cipherline

from .harness import parser_for, print_header, print_row

# They are shorter than the warm-up, and run whole without one.
PROBES = {"chase", "stream", "gups"}


def main() -> None:
    parser = parser_for(__doc__, repeats=False)
    parser.add_argument("workloads", nargs="*", help="by default every built-in program")
    parser.add_argument("--scheme", default="sgx1")
    parser.add_argument("--warmup", default="10M")
    parser.add_argument("--instructions", default="20M")
    parser.add_argument("--period", default="200K")
    options = parser.parse_args()
    workloads = options.workloads or [entry["name"] for entry in cipherline.list("workloads")]
    print_header("Workload", "Full", "Sampled", "Error", "Timed share")
    for workload in workloads:
        full, sampled = (
            cipherline.compare(
                workload,
                options.scheme,
                warmup=0 if workload in PROBES else options.warmup,
                instructions="all" if workload in PROBES else options.instructions,
                settings={"sampling.period": period},
                jobs=1,
            ).iloc[-1]
            for period in (0, options.period)
        )
        times = full["normalized_time"], sampled["normalized_time"]
        print_row(
            f"`{workload}`",
            *(f"{time:.3f}" for time in times),
            f"{times[1] / times[0] - 1:+.2%}",
            f"{sampled['sampling.timed_share']:.1%}",
        )


if __name__ == "__main__":
    main()

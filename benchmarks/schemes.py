"""Host time for each DRAM request, metadata included, of each scheme against `none`."""

import tempfile

import cipherline

from .harness import cipherline_run, fastest, parser_for, positive, print_header, print_row
from .patterns import write_pattern


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--schemes", metavar="A,B", help="default: all")
    parser.add_argument("--requests", type=positive, default=2_000_000, help="and updates of gups")
    options = parser.parse_args()
    known = [scheme["name"] for scheme in cipherline.list("schemes")]
    chosen = options.schemes.split(",") if options.schemes else known
    schemes = list(dict.fromkeys(["none", *chosen]))

    print_header("Workload", "Scheme", "DRAM requests", "ns a request", "Against `none`")
    with tempfile.TemporaryDirectory() as folder:
        trace = str(write_pattern("random_rw", options.requests, folder))
        workloads = {
            "gups": [f"gups:updates={options.requests}"],
            "random_rw": [trace, "--system", "ddr4-reference"],
        }
        for name, arguments in workloads.items():
            commands = [cipherline_run(*arguments, "--scheme", scheme) for scheme in schemes]
            costs = []
            for scheme, run in zip(schemes, fastest(commands, options.repeats), strict=True):
                requests = run.result["dram"]["completed"]
                costs.append(1e9 * run.cpu_seconds / requests)
                figures = f"{requests:,}", f"{costs[-1]:.0f}", f"{costs[-1] / costs[0]:.2f}"
                print_row(f"`{name}`", f"`{scheme}`", *figures)


if __name__ == "__main__":
    main()

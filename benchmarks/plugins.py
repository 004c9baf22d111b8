"""A part in Python against the same part in Rust."""

import tempfile
from pathlib import Path

import cipherline

from .harness import default_run, fastest, parser_for, print_header, print_row

EXAMPLES = Path(__file__).parent.parent / "examples/plugins"
# One group of 64 would be `split`; this is the nearest that is built in.
SPLIT = "--scheme=sc64", "--set=split.minor_bits=5"


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--workload", default="gups")
    parser.add_argument("--instructions", help="a cold window, in place of the steady state")
    options = parser.parse_args()
    window = ["--warmup=0", f"--instructions={options.instructions}"] * bool(options.instructions)
    print_header("Part", "Python, CPU s", "Rust, CPU s", "Ratio")
    with tempfile.TemporaryDirectory() as folder:
        policy = cipherline.new(Path(folder, "mine")) / "mine.py"
        pairs: dict[str, tuple[Path, *tuple[str, ...]]] = {
            "replacement": (
                policy,
                "--scheme=sc64",
                "--set=metadata_cache.replacement=level-aware",
            ),
            "counter format": (EXAMPLES / "grouped.py", *SPLIT),
            "pad predictor": (EXAMPLES / "neighbour.py", "--scheme=predict-context"),
        }
        for part, (plugin, *in_rust) in pairs.items():
            in_python = f"--plugin={plugin}", f"--scheme={plugin.stem}"
            commands = [default_run(options.workload, *window, *it) for it in (in_python, in_rust)]
            python, rust = (run.cpu_seconds for run in fastest(commands, options.repeats))
            print_row(part, f"{python:.1f}", f"{rust:.1f}", f"{python / rust:.1f}")


if __name__ == "__main__":
    main()

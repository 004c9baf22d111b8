"""The time to plan a study of 10,000 runs, beside that of another installation."""

import sys
import tempfile
from pathlib import Path

from .harness import fastest, parser_for, print_header, print_row

SIZES = [f'"{8 * step}KiB"' for step in range(1, 101)]
LATENCIES = [f'"{step}ns"' for step in range(1, 51)]
STUDIES = {
    "4 workloads, 5 schemes, 5 seeds, 100 points": f"""
        workloads = ["bfs", "chase", "stream", "gups"]
        schemes = ["xts-mac", "sgx1", "sc64", "morphable"]
        seeds = [1, 2, 3, 4, 5]
        vary.metadata_cache.size = [{", ".join(SIZES[:10])}]
        vary.cipher.aes_latency = [{", ".join(LATENCIES[:10])}]
    """,
    "1 workload, 2 schemes, 1 seed, 5,000 points": f"""
        workloads = ["bfs"]
        schemes = ["sc64"]
        vary.metadata_cache.size = [{", ".join(SIZES)}]
        vary.cipher.aes_latency = [{", ".join(LATENCIES)}]
    """,
}
# A sweep refuses a folder that is a file only once it has planned.
PLAN = """
import sys, cipherline
try:
    cipherline.sweep(sys.argv[1], sys.argv[1])
except cipherline.InputError as error:
    assert "cannot write into this folder" in str(error), error
"""


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("other", metavar="PYTHON", help="the interpreter of that installation")
    options = parser.parse_args()
    print_header("Study", "The other, CPU s", "This one, CPU s", "Ratio")
    with tempfile.TemporaryDirectory() as folder:
        for name, text in STUDIES.items():
            (study := Path(folder, "study.toml")).write_text(text)
            commands = [[it, "-c", PLAN, str(study)] for it in (options.other, sys.executable)]
            other, ours = (best.cpu_seconds for best in fastest(commands, options.repeats))
            print_row(name, f"{other:.1f}", f"{ours:.1f}", f"{ours / other:.2f}")


if __name__ == "__main__":
    main()

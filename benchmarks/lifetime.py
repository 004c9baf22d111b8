"""Instructions a second in lifetime mode on `pagerank`, beside Cachegrind on a compiled PageRank.

Each side's time and instructions for building its graph are measured alone and taken off.
"""

import re
import subprocess
import tempfile
from pathlib import Path

from .harness import cipherline_run, fastest, parser_for, positive, print_header, print_row


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--schemes", metavar="A,B", default="rmcc")
    parser.add_argument(
        "--scale", type=positive, default=22, help="of the graph, as a power of two"
    )
    parser.add_argument("--instructions", default="100M", help="that lifetime mode runs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        peer_rate = cachegrind_rate(Path(folder), options.scale, options.repeats)
    print_header("Run", "M instructions a second", "Against Cachegrind")
    print_row("Cachegrind", f"{peer_rate / 1e6:.1f}", "1")
    for scheme in options.schemes.split(","):
        run = cipherline_run(
            f"pagerank:scale={options.scale}", "--mode=lifetime", "--scheme", scheme
        )
        commands = [[*run, "--instructions", count] for count in ("1", options.instructions)]
        set_up, whole = fastest(commands, options.repeats)
        rate = whole.result["instructions"] / (whole.cpu_seconds - set_up.cpu_seconds)
        print_row(f"`{scheme}`", f"{rate / 1e6:.1f}", f"{rate / peer_rate:.2f}")


def cachegrind_rate(folder: Path, scale: int, repeats: int) -> float:
    program, source = folder / "pagerank", Path(__file__).with_name("pagerank.c")
    subprocess.run(["cc", "-O2", "-o", program, source], check=True)
    outputs = [folder / "0", folder / "1"]
    valgrind = ["valgrind", "--tool=cachegrind", "--cache-sim=yes"]
    commands = [
        [*valgrind, f"--cachegrind-out-file={output}", str(program), str(scale), output.name]
        for output in outputs
    ]
    set_up, whole = fastest(commands, repeats)
    before, after = (
        int(re.findall(r"summary: (\d+)", output.read_text())[0]) for output in outputs
    )
    return (after - before) / (whole.cpu_seconds - set_up.cpu_seconds)


if __name__ == "__main__":
    main()

"""The tracer's speed beside Cachegrind's on one program, and the memory that a pipe takes."""

import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from .harness import measure, parser_for, positive, print_header, print_row

CIPHERLINE = [sys.executable, "-m", "cipherline"]
PIPED = """
import sys
block = "".join(f"9 {line * 40503 % 10**6 * 64}\\n" for line in range(10**6)).encode()
for _ in range(int(sys.argv[1])):
    sys.stdout.buffer.write(block)
"""


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--lines", type=positive, default=500_000, help="lines that sort sorts")
    parser.add_argument("--millions", type=positive, default=100, help="records to pipe")
    parser.add_argument("program", nargs="*", help="a command to use in place of sort, after --")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        compare_speeds(options.program or sort(folder, options.lines), folder, options.repeats)
        print()
        compare_memory(folder, options.millions)


def sort(folder: Path, count: int) -> list[str]:
    draw = random.Random(1)
    (folder / "lines").write_text("".join(f"{draw.getrandbits(64):016x}\n" for _ in range(count)))
    return ["sort", "--parallel=1", str(folder / "lines"), "-o", "/dev/null"]


def compare_speeds(program: list[str], folder: Path, repeats: int) -> None:
    trace = [*CIPHERLINE, "trace", "-o", str(folder / "trace"), "--json"]
    written = measure([*trace, "--", *program]).result
    instructions = written["instructions"]
    cachegrind = ["--tool=cachegrind", "--cache-sim=yes", f"--cachegrind-out-file={folder}/out"]
    commands = {
        "Cachegrind": ["valgrind", *cachegrind, *program],
        # Runs differ by a few instructions, so it stops just short of the end.
        "skipping": [*trace, f"--skip={instructions * 999 // 1000}", "--length=1", "--", *program],
        "recording to a file": [*trace, "--", *program],
        "live lifetime run": [*CIPHERLINE, "run", "--mode=lifetime", "--json", "--", *program],
    }
    rounds = [[timed(command) for command in commands.values()] for _ in range(repeats)]
    best = [[*map(min, zip(*runs, strict=True))] for runs in zip(*rounds, strict=True)]
    print(
        f"{instructions / 1e6:.0f} M instructions, {written['bytes'] / instructions:.2f} B each\n"
    )
    print_header("Run", "Wall, s", "Speed over Cachegrind's", "CPU, s")
    for name, (wall, cpu) in zip(commands, best, strict=True):
        print_row(name, f"{wall:.1f}", f"{best[0][0] / wall:.2f}", f"{cpu:.1f}")


def timed(command: list[str]) -> tuple[float, float]:
    started = time.perf_counter()
    cpu_seconds = measure(command).cpu_seconds
    return time.perf_counter() - started, cpu_seconds


def compare_memory(folder: Path, millions: int) -> None:
    print_header("Records piped, over 1 M lines", "Peak, MiB")
    pipe = folder / "pipe"
    subprocess.run(["mkfifo", pipe], check=True)
    for count in (max(millions // 10, 1), millions):
        write = ["sh", "-c", 'exec "$@" > "$0"', str(pipe), sys.executable, "-c", PIPED, str(count)]
        with subprocess.Popen(write):
            run = measure([*CIPHERLINE, "run", str(pipe), "--mode=lifetime", "--json"])
        records = run.result["traffic"]["data"]["reads"]
        print_row(
            f"{records / 1e6:.0f} M", f"{run.result['host']['peak_memory_bytes'] / 2**20:.1f}"
        )


if __name__ == "__main__":
    main()

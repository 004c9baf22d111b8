"""CPU time of `none` on ddr4-reference beside another simulator, on the same traces.

In a peer's command, {trace} stands for the trace's path, {requests} for a pattern's length and
{instructions} for a CPU trace's. No shell is involved.
"""

import gzip
import shlex
import shutil
import tempfile
from pathlib import Path

from .harness import cipherline_run, fastest, measure, parser_for, positive, print_header, print_row
from .patterns import FORMATS, PATTERNS, write_pattern


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--peer", metavar="COMMAND", help="replays a request trace")
    parser.add_argument("--peer-format", choices=FORMATS, default="loadstore")
    parser.add_argument("--requests", type=positive, default=2_000_000)
    parser.add_argument("--cpu-peer", metavar="COMMAND", help="runs a Ramulator CPU trace")
    parser.add_argument("--cpu-trace", type=Path, help="plain or gzip; both get it unpacked")
    options = parser.parse_args()
    if bool(options.cpu_peer) != bool(options.cpu_trace) or not (options.peer or options.cpu_peer):
        parser.error("give --peer, or --cpu-peer with --cpu-trace, or all three")
    if options.cpu_trace and not options.cpu_trace.is_file():
        parser.error(f"{options.cpu_trace}: no such file")

    print_header("Trace", "Cipherline, s", "Peer, s", "Ratio")
    with tempfile.TemporaryDirectory() as folder:
        for name in PATTERNS if options.peer else ():
            ours = write_pattern(name, options.requests, folder)
            theirs = write_pattern(name, options.requests, folder, options.peer_format)
            peer = filled(options.peer, trace=theirs, requests=options.requests)
            race(name, ours, peer, options.repeats)
        if trace := options.cpu_trace:
            count = measure(cipherline_run(trace, "--mode", "lifetime")).result["instructions"]
            plain = unpacked(trace, folder)
            peer = filled(options.cpu_peer, trace=plain, instructions=count)
            race(plain.name, plain, peer, options.repeats)


def race(name: str, trace: Path, peer: list[str], repeats: int) -> None:
    commands = [cipherline_run(trace, "--system", "ddr4-reference"), peer]
    ours, theirs = (run.cpu_seconds for run in fastest(commands, repeats))
    print_row(f"`{name}`", f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.1f}")


def filled(command: str, **values: object) -> list[str]:
    words = shlex.split(command)
    for name, value in values.items():
        words = [word.replace(f"{{{name}}}", str(value)) for word in words]
    return words


def unpacked(trace: Path, folder: str) -> Path:
    if trace.suffix != ".gz":
        return trace
    plain = Path(folder) / trace.stem
    with gzip.open(trace) as source, plain.open("wb") as copy:
        shutil.copyfileobj(source, copy)
    return plain


if __name__ == "__main__":
    main()

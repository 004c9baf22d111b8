"""Sequential reads of `SecureMemory`, against OpenSSL's AES-128-GCM on 64-byte messages."""

import random
import time

import cipherline

from .harness import measure, parser_for, positive, print_header, print_row

CHUNK = 1 << 20


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--schemes", default="sgx1,xts,xts-mac,morphable,rmcc", metavar="A,B")
    parser.add_argument("--mib", type=positive, default=64, help="memory, all of it written first")
    options = parser.parse_args()

    print_header("Reader", "MB/s of CPU time", "Against OpenSSL")
    memories = {scheme: filled(scheme, options.mib) for scheme in options.schemes.split(",")}
    rounds = [[openssl(), *map(read_all, memories.values())] for _ in range(options.repeats)]
    best = [max(speeds) for speeds in zip(*rounds, strict=True)]
    for name, speed in zip(["openssl", *memories], best, strict=True):
        print_row(f"`{name}`", f"{speed / 1e6:.0f}", f"{speed / best[0]:.2f}")


def filled(scheme: str, chunks: int) -> cipherline.SecureMemory:
    memory, data = cipherline.SecureMemory(scheme, chunks * CHUNK), random.randbytes(CHUNK)
    for address in range(0, memory.size, CHUNK):
        memory.write(address, data)
    return memory


def read_all(memory: cipherline.SecureMemory) -> float:
    """Bytes a second, from cold on-chip caches."""
    memory.flush()
    started = time.process_time()
    for address in range(0, memory.size, CHUNK):
        memory.read(address, CHUNK)
    memory.check()
    return memory.size / (time.process_time() - started)


def openssl() -> float:
    """Bytes a second of user time, as its machine-readable output gives them."""
    command = "openssl speed -mr -seconds 1 -aead -bytes 64 -evp aes-128-gcm"
    lines = measure(command.split()).output.decode().splitlines()
    return next(float(line.rpartition(":")[2]) for line in lines if line.startswith("+F:"))


if __name__ == "__main__":
    main()

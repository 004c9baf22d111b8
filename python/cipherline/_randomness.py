"""Seven tests of NIST SP 800-22 (sections 2.1 to 2.6 and 2.13), on a scheme's pad streams."""

from __future__ import annotations

import math
import random
from typing import TYPE_CHECKING

import numpy as np

from ._memory import SecureMemory

if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import TypeAlias

    from numpy.typing import NDArray

    from ._types import Document, Plugins, Scheme, Settings

    Bits: TypeAlias = NDArray[np.int64]

STREAM_BITS = 1_000_000
SIGNIFICANCE = 0.01
LINE_BYTES = 64
# The standard's table for blocks of 10,000 bits: longest runs of at most 10, 11, ... 16 and more.
LONGEST_RUN_SHARES = (0.0882, 0.2092, 0.2483, 0.1933, 0.1208, 0.0675, 0.0727)


def pad_randomness(
    scheme: Scheme, settings: Settings | None, seed: int, plugins: Plugins = None
) -> list[Document]:
    """Tests ciphertext XOR plaintext for one plaintext: over addresses, and over rewrites."""
    lines = math.ceil(STREAM_BITS / 8 / LINE_BYTES)
    streams = {"addresses": range(0, lines * LINE_BYTES, LINE_BYTES), "rewrites": [0] * lines}
    rows = []
    for stream, addresses in streams.items():
        bits = _pads(
            SecureMemory(scheme, seed=seed, settings=settings, plugins=plugins), addresses, seed
        )
        for test, p in p_values(bits[:STREAM_BITS]).items():
            rows.append({"stream": stream, "test": test, "p_value": p, "passed": p >= SIGNIFICANCE})
    return rows


def p_values(bits: Bits) -> dict[str, float]:
    """For a million bits or so."""
    steps = 2 * bits - 1
    return {
        "frequency": math.erfc(abs(int(steps.sum())) / math.sqrt(2 * len(bits))),
        "block_frequency": _block_frequency(_blocks(steps, 128)),
        "runs": _runs(bits),
        "longest_run": _longest_run(_blocks(bits, 10_000)),
        "cusum_forward": _cumulative_sums(steps),
        "cusum_reverse": _cumulative_sums(steps[::-1]),
        "rank": _rank(bits),
        "dft": _spectral(steps),
    }


def _pads(memory: SecureMemory, addresses: Iterable[int], seed: int) -> Bits:
    # Random, so that no scheme compresses it.
    plain, stored = random.Random(seed).randbytes(LINE_BYTES), []
    for address in addresses:
        memory.write(address, plain)
        stored.append(memory.dram.read_line(address))
    pads = np.frombuffer(b"".join(stored), np.uint8) ^ np.frombuffer(plain * len(stored), np.uint8)
    return np.unpackbits(pads).astype(np.int64)


def _blocks(bits: Bits, length: int) -> Bits:
    return bits[: len(bits) // length * length].reshape(-1, length)


def _block_frequency(steps: Bits) -> float:
    count, length = steps.shape
    return _chi_squared_tail(float((steps.sum(axis=1) ** 2).sum()) / length, count)


def _runs(bits: Bits) -> float:
    n, ones = len(bits), float(bits.mean())
    if abs(ones - 0.5) >= 2 / math.sqrt(n):
        return 0.0
    runs, spread = 1 + int(np.count_nonzero(np.diff(bits))), ones * (1 - ones)
    return math.erfc(abs(runs - 2 * n * spread) / (2 * math.sqrt(2 * n) * spread))


def _longest_run(blocks: Bits) -> float:
    longest = [np.diff(np.flatnonzero(np.pad(block, 1) == 0)).max() - 1 for block in blocks]
    return _fit(np.clip(longest, 10, 16) - 10, LONGEST_RUN_SHARES)


def _cumulative_sums(steps: Bits) -> float:
    n, z = len(steps), int(np.abs(steps.cumsum()).max())

    def normal(multiple: int) -> float:
        return math.erfc(-multiple * z / math.sqrt(2 * n)) / 2

    reach = range(-(n // z // 4) - 1, n // z // 4 + 2)
    inside = sum(2 * normal(4 * k + 1) - normal(4 * k - 1) - normal(4 * k + 3) for k in reach)
    return min(1.0, max(0.0, 1 - inside))


def _rank(bits: Bits) -> float:
    def share(rank: int) -> float:
        factors = ((1 - 2.0 ** (i - 32)) ** 2 / (1 - 2.0 ** (i - rank)) for i in range(rank))
        return 2.0 ** (rank * (64 - rank) - 1024) * math.prod(factors)

    matrices = _blocks(_blocks(bits, 32) @ (1 << np.arange(32)), 32).tolist()
    deficits = np.array([min(32 - _binary_rank(rows), 2) for rows in matrices])
    return _fit(deficits, (share(32), share(31), 1 - share(32) - share(31)))


def _binary_rank(rows: list[int]) -> int:
    pivots: dict[int, int] = {}
    for row in rows:
        while row.bit_length() in pivots:
            row ^= pivots[row.bit_length()]
        if row:
            pivots[row.bit_length()] = row
    return len(pivots)


def _spectral(steps: Bits) -> float:
    n = len(steps)
    peaks = np.abs(np.fft.rfft(steps)[: n // 2])
    low = int(np.count_nonzero(peaks < math.sqrt(math.log(20) * n)))
    return math.erfc(abs(low - 0.95 * n / 2) / math.sqrt(n * 0.95 * 0.05 / 2))


def _fit(classes: Bits, shares: tuple[float, ...]) -> float:
    expected = len(classes) * np.array(shares)
    errors = np.bincount(classes, minlength=len(shares)) - expected
    return _chi_squared_tail(float((errors**2 / expected).sum()), len(shares) - 1)


def _chi_squared_tail(value: float, freedom: int) -> float:
    """Q(a + 1, x) = Q(a, x) + x^a e^-x / a!, from Q(0, x) = 0 or Q(1/2, x) = erfc(sqrt(x))."""
    if value == 0:
        return 1.0
    x, orders = value / 2, (twice / 2 for twice in range(freedom % 2, freedom, 2))
    terms = (math.exp(a * math.log(x) - x - math.lgamma(a + 1)) for a in orders)
    return min(1.0, freedom % 2 * math.erfc(math.sqrt(x)) + math.fsum(terms))

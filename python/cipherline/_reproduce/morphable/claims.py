"""What the abstract of Morphable Counters claims. We did not have its full text."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..._catalog import show
from ..paper import Claim, Trait
from ..verdicts import Figure, certain, exact, mean, most, size

if TYPE_CHECKING:
    from ..runs import Runs, Values


def counter_misses(runs: Runs) -> Values:
    return 100 - runs.statistic("main", "sc64", "counter_hit_rate")


def speed_up(runs: Runs, over: str, papers: tuple[float, float]) -> list[Figure]:
    gain = runs.gain("main", "morphable", over)
    return [size("mean", papers[0], mean(gain)), size("best", papers[1], most(gain))]


def over_split(runs: Runs) -> list[Figure]:
    return speed_up(runs, "sc64", (6.3, 28.3))


def over_vault(runs: Runs) -> list[Figure]:
    return speed_up(runs, "vault", (13.5, 47.4))


def energy_delay(runs: Runs) -> list[Figure]:
    before, after = (runs.of("main", it, "energy_delay_nj_s") for it in ("sc64", "morphable"))
    return [size("saved", 8.8, mean(100 * (1 - after / before)))]


def tree(_: Runs) -> list[Figure]:
    def figure(scheme: str, paper: int) -> Figure:
        parts = show(scheme, system="morphable-2018")["scheme"]["storage"]["dram_parts"]
        return exact(scheme, paper, certain(parts["tree"] / 2**20), 0, "MiB")

    return [figure("sc64", 4), figure("morphable", 1)]


CLAIMS = [
    Claim("morphable-split", "faster than split counters", over_split, is_added=True),
    Claim("morphable-vault", "faster than VAULT", over_vault, is_added=True),
    Claim(
        "morphable-energy-delay",
        "energy-delay product, against split counters",
        energy_delay,
        is_added=True,
    ),
    Claim("morphable-tree", "the tree above the leaves of 16 GiB", tree, is_added=True),
]

TRAITS = [
    Trait("reads per 1,000 instructions", "memory-intensive", lambda runs: runs.reads("main")),
    Trait("bandwidth in use, %", "not given", lambda runs: runs.utilisation("main")),
    Trait("counter misses of split counters, %", "not given", counter_misses),
]
TRAIT_RUNS = {"main": ["sc64"]}

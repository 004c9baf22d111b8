"""RMCC's workloads and experiments.

The paper has GraphBIG on four threads, and canneal, omnetpp and mcf on one, with footprints far
beyond the counter cache's reach. Its successor finds a fifth of the bandwidth in use. On average
one thread of ours uses that much, so each runs on one.
"""

from dataclasses import replace

from ..design import RECORDS, Design, Experiment, Workload

PAIR = ("morphable", "rmcc")
LIFETIME = {"run.mode": "lifetime", "llc.size": "2MiB", "metadata_cache.size": "32KiB"}


WORKLOADS = [
    Workload("anneal", 320, 4, 11, "canneal", steps=("moves", 3_000_000)),
    Workload("events", 320, 8, 18, "omnetpp"),
    Workload("networkit-bfs", None, 15, 68, "BFS"),
    Workload("igraph-colouring", None, 15, 40, "graphColoring"),
    Workload("components", 256, 30, 70, "connectedComp", parameters=RECORDS, is_substitute=True),
]
# The colouring hardly ever misses a counter, which leaves no share of misses to measure.
MISSING_COUNTERS = [
    replace(it, suite="lifetime") for it in WORKLOADS if it.program != "igraph-colouring"
]
# Counters grow only where lines are written back again and again, so these just exceed the caches.
LONG_LIVED = [
    Workload("events", 6, 2, 200, "a program's whole life", "long lives"),
    Workload("gups", 6, 2, 150, "the paper's random writes", "long lives"),
]


def lifetime(schemes: tuple[str, ...], changes: dict[str, object]) -> Experiment:
    """Lived counters stand for the program's life, in which the table turns over many times."""
    windows = {"events": 14.0, "networkit-bfs": 46}
    return Experiment(schemes, LIFETIME | changes, ["lifetime"], windows=windows)


def from_zero(schemes: tuple[str, ...], changes: dict[str, object]) -> Experiment:
    """From any other start, ageing and not the program would set the largest counter. At full size,
    no counter would leave the first table within the window."""
    settings = LIFETIME | {"counters.start": "fresh"} | changes
    return Experiment(schemes, settings, ["long lives"], least_shrink=16)


DESIGN = Design(
    system="rmcc-2022",
    quick_shrink=64,
    workloads=[*WORKLOADS, *MISSING_COUNTERS, *LONG_LIVED],
    experiments={
        "main": Experiment(PAIR),
        "split": Experiment(["sc64"], is_scored=False),
        "22 ns": Experiment(PAIR, {"cipher.aes_latency": "22ns"}),
        "256K": Experiment(PAIR, {"metadata_cache.size": "256KiB"}),
        "512K": Experiment(PAIR, {"metadata_cache.size": "512KiB"}),
        "lifetime": lifetime(PAIR, {}),
        "budget 2%": lifetime(("rmcc",), {"memo.budget": "2%"}),
        "budget 8%": lifetime(("rmcc",), {"memo.budget": "8%"}),
        "groups of 4": lifetime(("rmcc",), {"memo.group_size": 4}),
        "groups of 16": lifetime(("rmcc",), {"memo.group_size": 16}),
        "no recent values": lifetime(("rmcc",), {"memo.recent_values": 0}),
        "small pages": replace(lifetime(("none",), {"paging.page_size": "4KiB"}), is_scored=False),
        "from zero": from_zero(PAIR, {}),
        "no System Max": from_zero(("rmcc",), {"memo.system_max": False}),
    },
)

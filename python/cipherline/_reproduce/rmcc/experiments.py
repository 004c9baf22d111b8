"""RMCC's workloads and experiments.

The paper has GraphBIG, canneal, omnetpp and mcf, with footprints far beyond the counter cache's
reach. It runs GraphBIG on four threads, and its successor finds a fifth of the bandwidth in use.
Four threads of ours use nine tenths, so each program runs on one.
"""

from ..design import Design, Experiment, Workload

PAIR = ("morphable", "rmcc")
LIFETIME = {"run.mode": "lifetime", "llc.size": "2MiB", "metadata_cache.size": "32KiB"}

WORKLOADS = [
    Workload("anneal", 320, 4, 2, "canneal"),
    Workload("events", 320, 5, 2.4, "omnetpp"),
    Workload("mincostflow", 320, 4, 2, "mcf"),
    Workload("bfs", 256, 16, 2, "BFS"),
    Workload("pagerank", 256, 8, 1.6, "pageRank"),
    Workload("components", 256, 24, 8, "connectedComp"),
    Workload("colouring", 256, 8, 2, "graphColoring"),
    Workload("cadical", None, 12, 8, "omnetpp"),
    Workload("networkit-bfs", None, 16, 8, "BFS"),
    Workload("networkit-pagerank", None, 6, 2, "pageRank"),
    Workload("igraph-colouring", None, 8, 4, "graphColoring"),
]


def lifetime(schemes: tuple[str, ...], changes: dict[str, object]) -> Experiment:
    """Long enough for several of the table's epochs."""
    return Experiment(schemes, LIFETIME | changes, length=16)


DESIGN = Design(
    system="rmcc-2022",
    full_shrink=4,
    quick_shrink=16,
    settings={"counters.start": "aged"},
    workloads=WORKLOADS,
    experiments={
        "main": Experiment(("sc64", *PAIR)),
        "22 ns": Experiment(PAIR, {"cipher.aes_latency": "22ns"}),
        "256K": Experiment(PAIR, {"metadata_cache.size": "256KiB"}),
        "512K": Experiment(PAIR, {"metadata_cache.size": "512KiB"}),
        "lifetime": lifetime(PAIR, {}),
        "budget 8%": lifetime(("rmcc",), {"memo.budget": "8%"}),
        "groups of 4": lifetime(("rmcc",), {"memo.group_size": 4}),
        "groups of 16": lifetime(("rmcc",), {"memo.group_size": 16}),
        "no recent values": lifetime(("rmcc",), {"memo.recent_values": 0}),
        "small pages": lifetime(("none",), {"paging.page_size": "4KiB"}),
    },
)

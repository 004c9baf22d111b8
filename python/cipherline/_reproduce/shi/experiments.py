"""Shi's workloads and experiments.

The paper has the fourteen SPEC2000 programs with most misses, and gives no other figure for them.
The stand-ins have SPEC2000's range of footprints. As in the paper, sequence numbers start at their
roots and grow through a warm-up, which is as long as we can afford.
"""

from ..design import Design, Experiment, Workload

SCHEMES = ("ctr", "ctr-oracle", "predict", "predict-two-level", "predict-context")
CACHES = {"256K": {}, "1M": {"llc.size": "1MiB", "llc.latency": "8ns"}}
NUMBER_CACHES = ("4KiB", "128KiB", "512KiB")

DESIGN = Design(
    system="shi-2005",
    full_shrink=4,
    quick_shrink=8,
    workloads=[
        Workload("events", 4, 40, 2, "vpr"),
        Workload("anneal", 2, 30, 2, "twolf"),
        Workload("components", 4, 60, 10, "bzip2"),
        Workload("bfs", 8, 30, 3, "parser"),
        Workload("gemm", 8, 120, 16, "wupwise"),
        Workload("mincostflow", 96, 12, 1, "mcf"),
        Workload("stencil", 56, 70, 4, "mgrid"),
        Workload("sqlite", None, 60, 12, "vortex"),
        Workload("cadical", None, 30, 3, "mcf"),
        Workload("lemon", None, 30, 3, "mcf"),
    ],
    also_shrunk=("tlb.entries", "sequence.root_entries", "sequence.range_entries"),
    experiments={
        **{name: Experiment(SCHEMES, cache) for name, cache in CACHES.items()},
        **{
            f"{name}, {size}": Experiment(["ctr-cached"], cache | {"sequence.cache_size": size})
            for name, cache in CACHES.items()
            for size in NUMBER_CACHES
        },
    },
)

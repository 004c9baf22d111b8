"""Shi's workloads and experiments.

The paper has the fourteen SPEC2000 programs with most misses, and gives no other figure for them.
The stand-ins have SPEC2000's range of footprints. The paper lets sequence numbers grow for billions
of instructions, for which lived counters stand.
"""

from ..design import RECORDS, Design, Experiment, Workload

SCHEMES = ("ctr", "ctr-oracle", "predict", "predict-two-level", "predict-context")
CACHES = {"256K": {}, "1M": {"llc.size": "1MiB", "llc.latency": "8ns"}}
WINDOWS: dict[str, dict[str, float]] = {
    "256K": {},
    "1M": {"events": 34, "anneal": 44, "components": 60, "mincostflow": 9, "stencil": 29},
}
NUMBER_CACHES = ("128KiB", "512KiB")

DESIGN = Design(
    system="shi-2005",
    quick_shrink=8,
    workloads=[
        Workload("events", 4, 4, 17, "vpr"),
        Workload("anneal", 2, 4, 15, "twolf", steps=("moves", 200_000)),
        Workload("components", 4, 12, 30, "bzip2", parameters=RECORDS),
        Workload("mincostflow", 96, 3, 8, "mcf", steps=("iterations", 4000)),
        Workload("stencil", 56, 4, 19, "mgrid"),
    ],
    also_shrunk=("tlb.entries", "sequence.root_entries", "sequence.range_entries"),
    experiments={
        **{
            name: Experiment(SCHEMES, cache, windows=WINDOWS[name])
            for name, cache in CACHES.items()
        },
        **{
            f"{name}, {size}": Experiment(
                ["ctr-cached"], cache | {"sequence.cache_size": size}, windows=WINDOWS[name]
            )
            for name, cache in CACHES.items()
            for size in NUMBER_CACHES
        },
        "beside a cache": Experiment(["predict"], {"sequence.cache_size": "32KiB"}),
        "an old root": Experiment(["predict"], {"sequence.root_history": 1}),
    },
)

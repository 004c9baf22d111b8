"""PCPT's workloads and experiments.

The paper runs a copy of a SPEC program on each core, picked for high, medium and low memory use,
and GAP and machine-learning programs as virtual machines of several cores. It gives no footprints
or miss rates. Traces have one thread, so they run a copy on each core in every suite.
"""

from dataclasses import replace

from ..design import ONE_COLD_PASS, Design, Experiment, Workload

SUITES = ("SPEC", "GAP", "ML")
STEPS = ("synergy", "pt", "cpt", "pcpt")
OTHERS = ("vault", "vault-pcpt", "itesp", "itesp-pcpt")
THREADS = "threads=8"

WORKLOADS = [
    Workload("mincostflow", 64, 0.4, 0.08, "mcf", "SPEC", 32),
    Workload("stencil", 64, 6, 0.6, "cactuBSSN", "SPEC", 32),
    Workload("events", 8, 1.6, 0.2, "omnetpp", "SPEC", 32),
    Workload("anneal", 4, 1.6, 0.4, "a program that nearly fits the cache", "SPEC", 32),
    Workload("bfs", 256, 1.2, 0.1, "bfs", "GAP", 4, THREADS),
    Workload("pagerank", 256, 1.2, 0.1, "pr", "GAP", 4, THREADS),
    Workload("components", 256, 3, 0.4, "cc", "GAP", 4, THREADS),
    Workload("kmedian", 256, 7, 1.2, "clustering", "ML", 4, THREADS),
    Workload("gemm", 256, 16, 3, "a network's layers", "ML", 4, THREADS),
    Workload("cadical", None, 1.2, 0.2, "omnetpp", "SPEC", 32),
    Workload("lemon", None, 2.4, 0.4, "mcf", "SPEC", 32),
    Workload("networkit-bfs", None, 2.4, 0.4, "bfs", "GAP", 32),
    Workload("alexnet", None, 2, 0.6, "a network's layers", "ML", 32),
]

DESIGN = Design(
    system="pcpt-2021",
    full_shrink=8,
    quick_shrink=16,
    workloads=[
        *WORKLOADS,
        *(
            replace(workload, suite="64 cores", copies=2 * workload.copies)
            for workload in WORKLOADS
        ),
    ],
    experiments={
        "main": Experiment((*STEPS, *OTHERS), suites=SUITES),
        "8 channels": Experiment(("synergy", "pcpt"), {"dram.channels": 8}, SUITES),
        "64 cores": Experiment(("synergy", "pcpt"), suites=["64 cores"], system="pcpt-2021-1tb"),
    },
)

# Every line of a region is read once, with no cache, and a root so low that each read fetches two
# nodes, or three. The shares that collide are then exact.
COLLISIONS = {
    f"{nodes} nodes": {
        "workloads": ["chase:size=1MiB,steps=16384"],
        "schemes": ["synergy", "pt"],
        "system": "pcpt-2021",
        "settings": {
            **ONE_COLD_PASS,
            **{"run.mode": "lifetime", "l1.size": 0, "llc.size": 0, "llc.prefetchers": "none"},
            **{"dram.capacity": "1GiB", "metadata_cache.size": "64B", "tree.root_size": root},
        },
    }
    for nodes, root in [(2, "2MiB"), (3, "256KiB")]
}

"""PCPT's workloads and experiments.

The paper runs a copy of a SPEC program on each core, picked for high, medium and low memory use,
and GAP and machine-learning programs as virtual machines of several cores. It gives no footprints
or miss rates. We have no program of low use, which would take hours to fill the last level. The
other trees and machines run a few of the programs, which is all that time allows.
"""

from dataclasses import replace

from ..design import ONE_COLD_PASS, Design, Experiment, Workload

SUITES = ("SPEC", "GAP", "ML")
STEPS = ("synergy", "pt", "cpt", "pcpt")
OTHERS = ("vault", "vault-pcpt", "itesp-pcpt")
THREADS = "threads=8"
KRONECKER = f"{THREADS},degree=30"

# Lengths are set by the runs that read least, whose prefetches are filtered.
WORKLOADS = [
    Workload("events", 32, 2.6, 0.7, "omnetpp", "SPEC", 32),
    Workload("stencil", 64, 6.5, 2.25, "cactuBSSN", "SPEC", 32),
    Workload("kv", 16, 11.5, 3.6, "programs of medium memory use", "SPEC", 32),
    Workload("gap-pr", None, 6, 2.4, "pr", "GAP", 4),
    Workload("gap-bfs", None, 8, 3, "bfs", "GAP", 4),
    Workload("pagerank", 512, 8, 3, "pr", "GAP", 4, KRONECKER, is_substitute=True),
    Workload("kmedian", 256, 10, 3.4, "clustering", "ML", 4, THREADS),
]


def _again(suite: str, programs: tuple[str, ...], times: int = 1) -> list[Workload]:
    """Some of the workloads in a suite of their own, on so many `times` the cores."""
    return [
        replace(it, suite=suite, copies=times * it.copies, window=it.window / times)
        for it in WORKLOADS
        if it.program in programs
    ]


DESIGN = Design(
    system="pcpt-2021",
    quick_shrink=32,
    is_aged_when_quick=True,
    workloads=[
        *WORKLOADS,
        *_again("other trees", ("events", "kv", "gap-bfs", "pagerank")),
        *_again("8 channels", ("events", "kmedian")),
        *_again("64 cores", ("events",), 2),
    ],
    # The paper names no index. Under the low bits, conflicts would pass for a layout's effect.
    # Only VAULT's counters overflow, so the others' age does not matter.
    settings={"metadata_cache.hashed": True, "counters.start": "fresh"},
    experiments={
        "main": Experiment(STEPS, suites=SUITES),
        "no prefetcher": Experiment(["none"], {"llc.prefetchers": "none"}, SUITES, is_scored=False),
        "other trees": Experiment(OTHERS, {"counters.start": "lived"}, ["other trees"]),
        "separate trees": Experiment(["itesp"], suites=["other trees"], is_scored=False),
        "8 channels": Experiment(("synergy", "pcpt"), {"dram.channels": 8}, ["8 channels"]),
        "64 cores": Experiment(("synergy", "pcpt"), suites=["64 cores"], system="pcpt-2021-1tb"),
    },
)

# Every line of a region is read once, with no cache, and a root so low that each read fetches two
# nodes, or three. The shares that collide are then exact.
COLLISIONS = {
    f"{nodes} nodes, {channel_map}": {
        "workloads": ["chase:size=1MiB,steps=16384"],
        "schemes": ["synergy", "pt"],
        "system": "pcpt-2021",
        "settings": {
            **ONE_COLD_PASS,
            "dram.channel_map": channel_map,
            **{"run.mode": "lifetime", "l1.size": 0, "llc.size": 0, "llc.prefetchers": "none"},
            **{"dram.capacity": "1GiB", "metadata_cache.size": "64B", "tree.root_size": root},
        },
    }
    for nodes, root in [(2, "2MiB"), (3, "256KiB")]
    for channel_map in ("plain", "xor")
}

"""Counter-light's workloads and experiments.

The paper runs four threads or copies, which use 22% of the bandwidth. Four of ours use nine tenths,
and one uses over half if its footprint is large. So each program runs once, with a footprint just
large enough to miss the cache at random. The paper's study of late counters has RMCC's method, and
so does ours.
"""

from dataclasses import replace

from ..design import ONE_COLD_PASS, Design, Experiment, Workload
from ..rmcc.experiments import WORKLOADS as RMCC_WORKLOADS

PAIR = ("xts", "counter-light")
STARVED = {"dram.device": "ddr4-800"}
THRESHOLDS = {"10%": "threshold 10%", "60%": "starved", "80%": "threshold 80%"}

IRREGULAR = [
    Workload("anneal", 16, 10, 5, "canneal"),
    Workload("events", 64, 4, 2, "omnetpp"),
    Workload("mincostflow", 32, 8, 4, "mcf"),
    Workload("kmedian", 32, 30, 16, "streamcluster"),
    Workload("bfs", 32, 12, 6, "BFS"),
    Workload("pagerank", 32, 14, 8, "pageRank"),
    Workload("components", 32, 20, 16, "connectedComp"),
    Workload("colouring", 32, 14, 10, "graphColoring"),
    Workload("cadical", None, 8, 8, "omnetpp"),
    Workload("lemon", None, 20, 12, "mcf"),
    Workload("networkit-bfs", None, 10, 5, "BFS"),
    Workload("igraph-colouring", None, 8, 4, "graphColoring"),
]

DESIGN = Design(
    system="counter-light-2024",
    full_shrink=4,
    quick_shrink=8,
    settings={"counters.start": "aged"},
    workloads=[
        *IRREGULAR,
        Workload("gemm", 128, 80, 24, "regular SPEC programs", "regular"),
        Workload("stencil", 128, 20, 10, "regular SPEC programs", "regular"),
        Workload("sort", None, 40, 24, "regular SPEC programs", "regular"),
        Workload("alexnet", None, 40, 24, "regular SPEC programs", "regular"),
        *(replace(workload, suite="RMCC") for workload in RMCC_WORKLOADS),
    ],
    experiments={
        "main": Experiment(PAIR),
        "AES-256": Experiment(PAIR, {"cipher.key_bits": 256}),
        "starved": Experiment(PAIR, STARVED),
        "threshold 10%": Experiment(PAIR[1:], STARVED | {"counter_light.threshold": "10%"}),
        "threshold 80%": Experiment(PAIR[1:], STARVED | {"counter_light.threshold": "80%"}),
        "no switching": Experiment(PAIR[1:], STARVED | {"counter_light.switching": False}),
        "regular": Experiment(PAIR, suites=["regular"]),
        "regular, starved": Experiment(PAIR, STARVED, ["regular"]),
        "arrivals": Experiment(
            ["rmcc"], {"counter_mode.measure_arrivals": True}, ["RMCC"], "rmcc-2022"
        ),
        "fetch only": Experiment(
            ["rmcc"], {"counter_mode.counter_fetch_only": True}, ["RMCC"], "rmcc-2022"
        ),
    },
)

# One load at a time, on a bus of DDR4-3200's width and rate, whose latency no clock edge, refresh
# or row conflict blurs.
CHASE = {
    "workloads": ["chase:size=16MiB,steps=3000"],
    "schemes": [*PAIR],
    "system": "counter-light-2024",
    "settings": {
        **ONE_COLD_PASS,
        **{"l1.prefetchers": "none", "l2.prefetchers": "none", "counters.start": "fresh"},
        **{"dram.device": "bus", "dram.bus_clock": "3.2GHz", "dram.bus_latency": "30ns"},
    },
}

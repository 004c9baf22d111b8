"""Counter-light's workloads and experiments.

The paper runs four threads or copies, which use 22% of the bandwidth, and whose writes nearly
always miss the counter cache. One of ours with a footprint that large uses as much, so each runs
once. The paper's study of late counters has RMCC's method, and so does ours.
"""

from dataclasses import replace

from ..design import ONE_COLD_PASS, RECORDS, Design, Experiment, Workload
from ..rmcc.experiments import WORKLOADS as RMCC_WORKLOADS

PAIR = ("xts", "counter-light")
STARVED = {"dram.device": "ddr4-800"}
THRESHOLDS = {"10%": "threshold 10%", "60%": "starved", "80%": "threshold 80%"}

DESIGN = Design(
    system="counter-light-2024",
    quick_shrink=64,
    workloads=[
        Workload("events", 1024, 6, 5, "omnetpp"),
        Workload("kv", 1024, 12, 11, "scattered writes", parameters="value=64B,writes=50%"),
        Workload("kmedian", 128, 30, 105, "streamcluster"),
        Workload("cadical", None, 5, 18, "mcf"),
        Workload("networkit-bfs", None, 15, 43, "BFS"),
        Workload("bfs", 512, 10, 4, "BFS", parameters=RECORDS, is_substitute=True),
        Workload("gemm", 64, 30, 130, "regular SPEC programs", "regular", parameters="width=16"),
        Workload("inference", 64, 25, 48, "regular SPEC programs", "regular"),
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
        "regular, starved": Experiment(PAIR, STARVED, ["regular"], is_scored=False),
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

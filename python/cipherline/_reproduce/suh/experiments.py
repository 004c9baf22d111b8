"""Suh's workloads and experiments.

The paper has nine SPEC2000 programs of 2 to 192 MB. Six fit a large cache and three are bound by
bandwidth. Each stand-in was picked for its miss rates without protection, against Table 2.
"""

from ..design import Design, Experiment, Workload

INTEGRITY = ("chtree", "lhash")
ALL = (*INTEGRITY, "cbc", "otp", "chtree-cbc", "lhash-otp")

DESIGN = Design(
    system="suh-2003",
    full_shrink=1,
    quick_shrink=2,
    workloads=[
        Workload("stencil", 192, 8, 2, "swim"),
        Workload("stream", 176, 2, 0.6, "applu"),
        Workload("mincostflow", 96, 1.5, 0.4, "mcf"),
        Workload("events", 8, 3, 0.6, "vpr"),
        Workload("anneal", 2, 2, 0.6, "art"),
        Workload("components", 2, 5, 2.5, "twolf"),
        Workload("gemm", 1, 8, 4, "gcc"),
        Workload("bfs", 0.5, 2, 1.5, "vortex"),
        Workload("colouring", 0.5, 2, 1.5, "gzip"),
        Workload("sort", None, 8, 4, "gzip"),
        Workload("sqlite", None, 8, 4, "vortex"),
        Workload("cadical", None, 3, 1, "mcf"),
        Workload("lemon", None, 4, 1.5, "mcf"),
    ],
    settings={"log_hash.check_period": 0},
    experiments={
        "256K": Experiment(ALL, {"llc.size": "256KiB"}),
        "1M": Experiment(ALL),
        "4M": Experiment(ALL, {"llc.size": "4MiB"}),
        "256K, 128 B": Experiment(INTEGRITY, {"llc.size": "256KiB", "llc.line_size": "128B"}),
        "4M, 128 B": Experiment(INTEGRITY, {"llc.size": "4MiB", "llc.line_size": "128B"}),
        "check": Experiment(["lhash"], {"llc.size": "256KiB", "log_hash.check_at_end": True}),
    },
)

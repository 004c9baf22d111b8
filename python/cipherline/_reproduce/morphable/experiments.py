"""The workloads and the experiment of Morphable Counters, on which RMCC and Counter-light stand.

Its authors' simulator runs four copies of memory-intensive programs from SPEC and GAP.
"""

from ..design import Design, Experiment, Workload

SCHEMES = ("vault", "sc64", "morphable")

DESIGN = Design(
    system="morphable-2018",
    quick_shrink=32,
    workloads=[
        Workload("events", 160, 2, 3.8, "omnetpp", copies=4),
        Workload("stencil", 64, 5, 18, "the streams of SPEC", copies=4),
        Workload("pagerank", 256, 3, 3.2, "GAP's pr", copies=4, parameters="degree=30"),
    ],
    # Its three schemes differ in their counters alone, and keep their MACs in the ECC chip.
    experiments={"main": Experiment(SCHEMES, {"scheme.mac": "ecc"})},
)

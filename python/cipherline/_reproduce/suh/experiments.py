"""Suh's workloads and experiments.

The paper has nine SPEC2000 programs of 2 to 192 MB. A third are bound by bandwidth, and the rest
fit a large cache. Each stand-in was picked for its miss rates without protection, against Table 2.
Windows hold a million misses, except where a program nearly fits the cache, or is checked so often
that a few dozen checks outweigh all its misses.
"""

from ..design import RECORDS, Design, Experiment, Workload

INTEGRITY = ("chtree", "lhash")
ALL = (*INTEGRITY, "cbc", "otp", "chtree-cbc", "lhash-otp")
SMALL_CACHE = {"llc.size": "256KiB"}
LARGE_CACHE = {"llc.size": "4MiB"}
LONG_LINES = {"llc.line_size": "128B"}
AT_256K = {"stencil": 38, "anneal": 16, "events": 15, "kv": 76, "colouring": 120}
AT_4M = {"stencil": 70, "anneal": 20, "events": 60, "kv": 30}
# The paper's Figure 11 has its smallest and its largest program.
PERIODS = {"small": (1e3, 1e4, 1e5, 1e6, 1e7), "large": (1e6, 1e7, 1e8, 1e9)}
SCORED_PERIODS = (1e3, 1e6, 1e9)
SMALLEST = Workload("anneal", 2, 4, 16, "twolf", "small")
# Each check reads the whole footprint, so a window holds only some dozens.
ACCESSES_IN_A_WINDOW, CHECKS_IN_A_WINDOW = 1e6, 30


def checked(suite: str, period: float) -> str:
    return f"{suite}, checked every {period:.0e}"


def _with_checks(suite: str, period: float) -> Experiment:
    share = min(CHECKS_IN_A_WINDOW * period / ACCESSES_IN_A_WINDOW, 1)
    return Experiment(
        ["lhash"],
        SMALL_CACHE | {"log_hash.check_period": int(period)},
        [suite],
        windows={SMALLEST.program: share * SMALLEST.window},
        is_scored=period in SCORED_PERIODS,
    )


DESIGN = Design(
    system="suh-2003",
    quick_shrink=8,
    workloads=[
        Workload("stencil", 192, 12, 40, "swim"),
        Workload("mincostflow", 96, 3, 11, "mcf"),
        Workload("events", 8, 10, 23, "vpr"),
        Workload("anneal", 2, 20, 44, "art"),
        Workload("kv", 2, 30, 75, "twolf"),
        Workload("colouring", 0.5, 4, 30, "gzip, vortex and gcc", parameters=RECORDS),
        SMALLEST,
        # Its warm-up touches all of it.
        Workload("stream", 192, 60, 19, "swim", "large"),
    ],
    # None of its schemes has a counter that ages.
    settings={"log_hash.check_period": 0, "counters.start": "fresh"},
    experiments={
        "256K": Experiment(ALL, SMALL_CACHE, windows=AT_256K),
        "1M": Experiment(ALL),
        "4M": Experiment(ALL, LARGE_CACHE, windows=AT_4M),
        "256K, 128 B": Experiment(
            INTEGRITY, SMALL_CACHE | LONG_LINES, windows=AT_256K | {"stencil": 76}
        ),
        "4M, 128 B": Experiment(
            INTEGRITY, LARGE_CACHE | LONG_LINES, windows=AT_4M | {"stencil": 140}
        ),
        **{suite: Experiment(["chtree"], SMALL_CACHE, [suite]) for suite in PERIODS},
        **{
            checked(suite, period): _with_checks(suite, period)
            for suite, periods in PERIODS.items()
            for period in periods
        },
    },
)

"""Every scheme on a slice of today's server, in small pages and in huge ones.

One pair of workloads chooses the best scheme, and another reports it.
"""

from __future__ import annotations

from pathlib import Path

from ..._catalog import list_of, show
from ..design import LINE_BYTES, SEEDS, Design, Experiment, Workload

SYSTEM, COPIES = "server-slice", 4
CACHE_KIB = 128
CHECK_PERIOD = 1_000_000
SHIPPED = "sc64-vm"
"""A combination that is a preset."""
CHOOSE, REPORT = "choose", "report"
SMALL, HUGE = "small pages", "huge pages"
PAGES: dict[str, dict[str, object]] = {
    SMALL: {},
    HUGE: {"paging.page_size": "2MiB", "paging.placement": "random"},
}

# None has phases, so a short window stands for all of it. The stream's is longer, since its bus is
# full, and its overflows come in rare bursts.
WORKLOADS = [
    Workload("kv", 128, 12, 5, "a key-value store", CHOOSE, COPIES),
    Workload("stream", 96, 4, 10, "arrays", CHOOSE, COPIES),
    Workload("events", 128, 4, 2, "pointers", REPORT, COPIES),
    Workload("anneal", 128, 2.5, 1.5, "a netlist", REPORT, COPIES, steps=("moves", 1_000_000)),
]


def combinations() -> dict[str, str]:
    """The path of each scheme that joins parts from several papers."""
    files = sorted((Path(__file__).parent / "schemes").glob("*.toml"))
    return {file.stem: str(file) for file in files}


def schemes() -> dict[str, str]:
    """Presets that trust only the processor by name, and combinations by path."""
    names = (entry["name"] for entry in list_of("schemes") if entry["name"] != "none")
    return {name: name for name in names if not show(name)["scheme"]["trusts"]} | combinations()


def experiment_name(scheme: str, pages: str) -> str:
    return f"{scheme}, {pages}"


def design() -> Design:
    experiments = {}
    for name, scheme in schemes().items():
        cache = equal_cache(scheme)
        for pages, settings in PAGES.items():
            experiment = Experiment([scheme], cache | settings, [CHOOSE, REPORT])
            experiments[experiment_name(name, pages)] = experiment
    return Design(
        system=SYSTEM,
        seeds=SEEDS[:1],
        quick_shrink=32,
        is_aged_when_quick=True,
        workloads=WORKLOADS,
        # One whole check gives the cost of any period, at the full footprint.
        settings={"log_hash.check_period": 0, "log_hash.check_at_end": True},
        also_shrunk=["stamps.buffer_entries"],
        experiments=experiments,
    )


def equal_cache(scheme: str) -> dict[str, object]:
    """One size for whichever cache holds a scheme's versions. Its other tables come on top."""
    shown = show(scheme)
    parts = shown["scheme"]["storage"]["on_chip_parts"]
    if buffers := [name for name in parts if name.endswith("buffer")]:
        entries = (CACHE_KIB << 10) // LINE_BYTES // len(buffers)
        return {"stamps.buffer_entries": entries, "stamps.buffer_ways": 8}
    if "number_cache" in parts or "roots" in parts:
        return {"sequence.cache_size": f"{CACHE_KIB}KiB"}
    return {"metadata_cache.size": f"{CACHE_KIB}KiB"} if "metadata_cache" in parts else {}

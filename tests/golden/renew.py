"""Every scheme on a few short runs. `make golden` writes their figures to `results.csv`."""

from pathlib import Path

import cipherline

TABLE = Path(__file__).with_name("results.csv")
# Explicit, so that a new default moves none of them.
SETTINGS = {
    "core.count": 2,
    "core.width": 4,
    "core.window": 192,
    "l1.size": "4KiB",
    "l2.size": "16KiB",
    "llc.size": "128KiB",
    "dram.device": "ddr5-4800",
    "dram.channels": 2,
    "dram.capacity": "1GiB",
    "dram.address_map": "plain",
    "dram.controller_latency": "0ns",
    "engine.overflows": 2,
    "engine.overflow_slots": 8,
    "cipher.aes_units": 8,
    "cipher.hash_units": 2,
    "metadata_cache.latency": "0ns",
    "paging.placement": "random",
    "metadata_cache.size": "8KiB",
    "counters.start": "fresh",
    "run.mode": "timed",
    "run.seed": 1,
    "run.nominal_ipc": 1,
    "run.warmup": "20K",
    "run.instructions": "20K",
}
RUNS = {
    "gups:size=4MiB": {},
    "stream:size=3MiB+chase:size=1MiB": {"engine.release": "speculative"},
    "pagerank:scale=12,layout=records": {
        "run.mode": "lifetime",
        "run.instructions": "200K",
        "counters.start": "aged",
        "counters.aged_region": "64KiB",
    },
}
FIGURES = r"^(simulated_ns|miss_latency_ns\.mean|cipher\.aes_blocks|traffic\.\w+\.(reads|writes))$"


def table():
    import pandas

    schemes = [entry["name"] for entry in cipherline.list("schemes")]
    frames = [cipherline.compare(w, schemes, settings=SETTINGS | own) for w, own in RUNS.items()]
    figures = pandas.concat(frames).set_index(["workload", "scheme"]).filter(regex=FIGURES)
    return figures.astype(float).to_csv(float_format="%.9g")


if __name__ == "__main__":
    TABLE.write_text(table())

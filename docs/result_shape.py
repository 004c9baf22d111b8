"""The one typed description of a result, from which its JSON Schema is generated.

Only the keys that an object may lack have a default. Objects are open, since a release may add keys
without a new `format_version`.
"""

from typing import Annotated as A
from typing import Any, Literal

from msgspec import UNSET, Meta, Struct, UnsetType

Count = A[int, Meta(ge=0)]
Amount = A[float, Meta(ge=0)]
Figure = Amount | None
Comparing = Figure | UnsetType


def about(description: str) -> Meta:
    return Meta(description=description)


class Member(Struct):
    name: A[str, about("Of the built-in or the trace.")]
    format: A[str, about("The trace's format, or built-in.")]
    parameters: A[dict[str, Any], about("The resolved parameters.")]
    threads: A[Count, about("How many it has.")]
    caches_applied: A[bool, about("Whether its accesses went through the simulated caches.")]
    lacks: A[list[str], about("What its records do not hold.")]


class Workload(Struct):
    name: A[str, about("Without the folders of traces.")]
    members: A[list[Member], about("One, or those of a mix.")]
    touched_bytes: A[Count | None, about("Its footprint, in whole pages.")]
    has_own_clock: A[bool, about("Whether a memory trace's records say when they happen.")]
    program: A[
        dict[str, Any] | UnsetType,
        about("For a traced program: its name, a digest of its command, and what was recorded."),
    ] = UNSET


class Caution(Struct):
    code: A[str, about("A stable name for this kind of warning.")]
    message: A[str, about("What to be careful of.")]


class Steady(Struct):
    reached: A[bool | None, about("Whether the steady state was reached; null from 0.1.0.")]
    reason: A[str | None, about("Why it was not.")]
    warmup_instructions: A[Count, about("For each core.")]
    counters: A[str | None, about("How the counters began, if that matters to the scheme.")]
    covered_instructions: A[Count, about("Those that the measurement is spread over.")]
    passes: A[Figure, about("Over a looped workload, the warm-up included.")]


class Pace(Struct):
    instructions: A[Count, about("In the measured window.")]
    cycles: A[Count | None, about("Until it finished; for a run, with any final check.")]
    ipc: A[Figure, about("Instructions over cycles.")]
    simulated_ns: A[Figure, about("The time of those cycles; null in lifetime mode.")]


class Core(Pace):
    reads: A[Count, about("Of memory.")]
    writes: A[Count, about("To memory.")]
    member: A[Count | UnsetType, about("Its place in workload.members.")] = UNSET


class Limits(Struct):
    dram: A[Figure, about("DRAM bandwidth is saturated.")]
    cipher: A[Figure, about("The AES or hash units are saturated.")]
    overflow: A[Figure, about("The engine keeps requests out until an overflow is done.")]
    verification: A[Figure, about("It keeps them out until a check ends.")]
    link: A[Figure, about("A CXL link is saturated.")]
    latency: A[Figure, about("Nothing is saturated.")]


class Latency(Struct):
    mean: A[Figure, about("Over those that were timed.")]
    p50: A[Figure, about("The median; null below 6 of them.")]
    p99: A[Figure, about("Null below 368.")]
    p999: A[Figure, about("Null below 3,688.")]
    count: A[Count | None, about("How many were timed.")]


class Branches(Struct):
    predicted: A[Count, about("Conditional and indirect ones that the workload records.")]
    mispredicted: A[Count, about("Of those.")]
    mpki: A[Figure, about("Mispredictions in 1,000 instructions.")]


class Region(Pace):
    workload: A[str, about("Its trace.")]
    start: A[Count | None, about("Its first instruction, unless it is a trace of its own.")]
    weight: A[Amount, about("Its share of the whole.")]
    miss_latency_ns: A[Latency, about("Of its misses.")]


class CriticalPath(Struct):
    misses: A[Count | None, about("How many the proportions come from.")]
    dram: A[Figure, about("Waiting for the data.")]
    metadata: A[Figure, about("Waiting for counters, nodes or MACs.")]
    cipher: A[Figure, about("Deciphering and checking.")]
    queueing: A[Figure, about("Waiting in queues.")]


class Cache(Struct):
    accesses: A[Count, about("On demand.")]
    misses: A[Count, about("Of those accesses.")]


class Caches(Struct):
    l1: A[Cache, about("The first level, of all cores together.")]
    l2: A[Cache, about("The second level, of all cores together.")]
    llc: A[Cache, about("The last level.")]
    tlb_misses: A[Count, about("Of all cores together.")]
    prefetches: A[Count, about("Those that went to memory.")]
    walk_reads: A[Count | UnsetType, about("Entries of page tables that were read.")] = UNSET
    walk_llc_misses: A[Count | UnsetType, about("Those that came from memory.")] = UNSET


class Traffic(Struct):
    reads: A[Count, about("Requests.")]
    writes: A[Count, about("Requests.")]
    bytes: A[Count, about("In whole bursts or beats.")]


class Dram(Struct):
    reads: A[Count, about("Requests.")]
    writes: A[Count, about("Requests.")]
    completed: A[Count | None, about("A run fails unless all requests completed.")]
    bandwidth_gb_per_s: A[Figure, about("All bytes over the time to the last, in 10^9 B/s.")]
    utilisation: A[Figure, about("That bandwidth as a share of the peak.")]
    read_latency_dram_clocks: A[Figure, about("The mean from acceptance to the last beat.")]
    row_hit_rate: A[Figure, about("Over reads and writes.")]
    energy_nj: A[Figure, about("Only for devices with known currents.")]
    channels: A[Count | UnsetType, about("On DDR5, sub-channels; not in 0.1.0.")] = UNSET
    dimm_channels: A[Figure | UnsetType, about("The same in 64-bit channels.")] = UNSET
    has_assumed_currents: A[bool | UnsetType, about("Whether energy rests on those.")] = UNSET


class Link(Struct):
    down_utilisation: A[Figure, about("The share of the time spent sending to the device.")]
    up_utilisation: A[Figure, about("The share of the time spent sending to the host.")]


class Prefetch(Struct):
    fetched: A[Count, about("Prefetches whose line was fetched.")]
    nodes_only: A[Count, about("Those for which only tree nodes were fetched.")]
    dropped: A[Count, about("Those for which nothing was.")]
    accuracy: A[Figure, about("The share that an instruction went on to need.")]
    useless_lines: A[Count, about("Lines that were never used.")]
    nodes: A[Count, about("Nodes fetched for prefetches.")]
    useless_nodes: A[Count, about("Those that no request needed.")]
    useless_share: A[Figure, about("Of the lines and nodes together.")]


class Cipher(Struct):
    aes_blocks: A[Count, about("Blocks computed.")]
    aes_wait_ns: A[Figure, about("The mean wait for a unit.")]


class Bounds(Struct):
    forgeries_per_trial: A[Figure, about("The most that a changed line's chance to pass can be.")]
    replays_per_trial: A[Figure, about("The same for an old line.")]
    writes_to_repeat: A[Figure, about("About how many writes to a line bring back an old pad.")]
    secret_under_rollback: A[bool | None, about("False if a rolled-back counter reuses a pad.")]
    checked_before_use: A[bool | None, about("False with a deferred check or early release.")]
    checked_before_disclosure: A[
        bool | None, about("The same, but true under PoisonIvy's release.")
    ]


class Broken(Struct):
    weakness: A[str, about("Its name.")]
    threats: A[list[str], about("Those that it lets through.")]
    why: A[str, about("How it does.")]


class Storage(Struct):
    dram_overhead: A[Amount, about("Bytes in DRAM as a share of the data.")]
    dram_bytes: A[Count, about("Of all metadata.")]
    dram_parts: A[dict[str, Count], about("Those bytes by part.")]
    ecc_bits_per_line: A[Count, about("Those that the scheme takes.")]
    on_chip_bytes: A[Count, about("Of caches, tables and roots.")]
    on_chip_parts: A[dict[str, Count], about("Those bytes by part.")]
    trusted_bytes: A[Count, about("In a memory beside the chip that the scheme trusts.")]
    trusted_parts: A[dict[str, Count], about("Those bytes by part.")]


class WholeStorage(Storage):
    llc_bytes: A[
        Count | None, about("Of the last level, on average; null if that was not measured.")
    ]


class Scheme(Struct):
    name: A[str, about("A preset's, or a file's without its ending.")]
    protects_against: A[list[str], about("The threats that it stops, within its bounds.")]
    trusts: A[list[str], about("What it trusts besides the processor.")]
    reach: A[
        dict[str, str], about("For each of those threats, the furthest adversary that it stops.")
    ]
    isolates: A[
        bool, about("Whether no machine's accesses change the metadata that another's move.")
    ]
    detects_at_check: A[bool, about("Whether tampering shows only at a deferred check.")]
    bounds: A[Bounds, about("How far the protection holds. One that does not apply is null.")]
    broken: A[list[Broken], about("What the design aims at and misses.")]
    storage: A[WholeStorage, about("What it takes in DRAM and on chip.")]
    stats: A[dict[str, Any], about("The scheme's own figures.")]


class TierScheme(Struct):
    name: A[str, about("The main scheme's, or that of scheme.cxl.")]
    protects_against: A[list[str], about("In this tier.")]
    storage: A[Storage, about("What it takes in this tier.")]
    stats: A[dict[str, Any], about("Its own figures.")]


class Tier(Struct):
    capacity_bytes: A[Count, about("For data.")]
    controllers: A[Count, about("Memory controllers or CXL devices, each with an engine.")]
    scheme: A[TierScheme, about("What protected it.")]
    traffic: A[dict[str, Traffic], about("By kind.")]
    dram: A[Dram, about("Its requests, bandwidth and energy.")]
    mean_miss_latency_ns: A[Figure, about("Of the misses to it.")]


class Epochs(Struct):
    instructions: A[list[Count], about("In each epoch.")]
    simulated_ns: A[list[Figure], about("Of each epoch.")]
    ipc: A[list[Figure], about("In each epoch.")]
    data_accesses: A[list[Count], about("Of memory, in each epoch.")]
    metadata_accesses: A[list[Count], about("Of memory, in each epoch.")]
    drift: A[float | None, about("The change in cost from the third quarter to the last.")]


class Sampling(Struct):
    windows: A[Count, about("How many were timed.")]
    timed_share: A[Figure, about("Of the instructions.")]
    period_ns: A[list[Amount], about("Each period's estimate.")]
    simulated_ns_ci95: A[Figure, about("Half the width of the 95% interval.")]


class MissCurve(Struct):
    size_bytes: A[list[Count | None], about("The sizes of the metadata cache.")]
    metadata_reads: A[list[Count], about("At each size.")]
    reads_per_data_access: A[list[Figure], about("At each size.")]


class Host(Struct):
    wall_seconds: A[Amount, about("How long the run took.")]
    peak_memory_bytes: A[Count, about("Of the process.")]
    paths: A[list[str], about("Of the traces.")]
    checkpoint: A[Literal["saved", "resumed"] | None, about("What became of its warmed state.")]
    command: A[list[str] | UnsetType, about("Of a live run, with --keep-arguments.")] = UNSET
    build: A[str | UnsetType, about("In a results folder: the digest of the core.")] = UNSET


class InputFile(Struct):
    path: A[str, about("Its name, after its trace's number.")]
    digest: A[str, about("SHA-256 of its content.")]
    bytes: A[Count, about("Its size.")]


class Inputs(Struct):
    workload: A[str, about("The workload, with each trace by its number and name.")]
    files: A[list[InputFile], about("Of those traces.")]


class Plugin(Struct):
    name: A[str, about("Its file or module.")]
    digest: A[str, about("Of its code.")]


class Result(Pace):
    """One run, over its measured window. A figure that does not exist is null."""

    format_version: A[Count, about("Of this format.")]
    version: A[str, about("Of Cipherline.")]
    system: A[str, about("The system's name.")]
    settings: A[dict[str, str | float | bool], about("Every resolved setting, by its dotted key.")]
    workload: A[Workload, about("What ran.")]
    warnings: A[list[Caution], about("What to be careful of in this result.")]
    steady: A[Steady, about("How the run was warmed up.")]
    final_check_ns: A[Figure, about("The part of the time taken by a log hash's next check.")]
    nominal_ns: A[Figure, about("In lifetime mode: the time by the untimed clock.")]
    cores: A[list[Core], about("Each busy core.")]
    limited_by: A[str | None, about("The resource that limits the run, or latency.")]
    miss_latency_ns: A[Latency, about("From a last-level miss to its release to the core.")]
    critical_path_ns: A[CriticalPath, about("The mean miss latency, split by cause.")]
    caches: A[Caches, about("The processor's caches.")]
    traffic: A[
        dict[str, Traffic],
        about("By kind: data, counter, tree, mac, overflow, other, page_table, and perhaps more."),
    ]
    dram: A[Dram, about("The memory's requests, bandwidth and energy.")]
    cxl: A[Link | None, about("The mean of the CXL links, if there are any.")]
    prefetch: A[Prefetch, about("Prefetches made, held back and useless.")]
    energy_delay_nj_s: A[Figure, about("The energy of memory and processor, times the time.")]
    cipher: A[Cipher, about("The work of the AES units.")]
    scheme: A[Scheme, about("What protected the memory.")]
    epochs: A[Epochs | None, about("The run in at most 32 parts, by instructions.")]
    sampling: A[Sampling | None, about("The windows of a sampled run.")]
    metadata_miss_curve: A[MissCurve | None, about("Metadata reads at other sizes of its cache.")]
    host: A[Host, about("All that may differ between two runs of the same input.")]
    limits: A[Limits | UnsetType, about("Each limit's share of the time; not in 0.1.0.")] = UNSET
    request_latency_ns: A[Latency | UnsetType | None, about("Of a server's requests.")] = UNSET
    branches: A[Branches | UnsetType | None, about("If timed, and the workload has any.")] = UNSET
    tiers: A[dict[str, Tier] | UnsetType | None, about("With CXL: local and cxl.")] = UNSET
    regions: A[list[Region] | UnsetType, about("With --simpoints, each one's figures.")] = UNSET
    plugins: A[list[Plugin] | UnsetType, about("Those that took part, if any.")] = UNSET
    inputs: A[Inputs | UnsetType, about("In a results folder: the traces that it read.")] = UNSET
    normalized_time: A[Comparing, about("In comparisons: the time over that of none.")] = UNSET
    normalized_time_ci95: A[Comparing, about("Half its paired interval, if sampled.")] = UNSET
    normalized_time_chained: A[Comparing, about("The same ratio with all loads chained.")] = UNSET
    weighted_speedup: A[Comparing, about("The mean of each core's IPC over its under none.")] = (
        UNSET
    )
    worst_core_normalized_time: A[Comparing, about("The most that a core is slowed.")] = UNSET
    baseline: A[str | UnsetType, about("The scheme that was chosen as the baseline.")] = UNSET
    time_over_baseline: A[Comparing, about("The time over that of the baseline.")] = UNSET
    time_over_baseline_ci95: A[Comparing, about("Half its paired interval, if sampled.")] = UNSET
    time_over_baseline_chained: A[Comparing, about("The same with all loads chained.")] = UNSET
    simulated_ns_if: A[
        dict[str, Figure] | UnsetType,
        about("The time if repeated: chained, huge_pages, linux_pages or random_pages."),
    ] = UNSET

"""Host memory and host time for each DRAM request: 64 cores on 1 TiB against one on 16 GiB."""

from .harness import cipherline_run, fastest, parser_for, print_header, print_row

# One core's share of the caches, on the same channels.
ONE_CORE = ["core.count=1", "dram.capacity=16GiB", "llc.size=4MiB"]
ONE_CORE += ["metadata_cache.size=16KiB", "compression.cache_size=8KiB"]


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--scheme", default="pcpt")
    options = parser.parse_args()
    shared = ["pagerank", "--system", "pcpt-2021-1tb", "--scheme", options.scheme]
    shared += ["--warmup", "20M", "--instructions", "5M"]
    machines = {
        "1 core, 16 GiB": [word for setting in ONE_CORE for word in ("--set", setting)],
        "64 cores, 1 TiB": ["--copies", "64"],
    }
    commands = [cipherline_run(*shared, *own) for own in machines.values()]
    # Building the graph takes the single core longer than running it, and would flatter the ratio.
    commands += [[*command, "--warmup", "0", "--instructions", "1"] for command in commands]
    runs = fastest(commands, options.repeats)

    print_header("Machine", "DRAM requests", "ns a request", "Without set-up", "Peak, GiB")
    for name, run, set_up in zip(machines, runs, runs[len(machines) :], strict=False):
        requests = run.result["dram"]["completed"]
        seconds = run.cpu_seconds, run.cpu_seconds - set_up.cpu_seconds
        costs = [f"{1e9 * part / requests:.0f}" for part in seconds]
        print_row(name, f"{requests:,}", *costs, f"{run.peak_bytes / 2**30:.1f}")


if __name__ == "__main__":
    main()

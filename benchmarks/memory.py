"""Peak host memory for random updates of 512 MiB, as the capacity and the run's length grow."""

import argparse

from .harness import cipherline_run, measure, print_header, print_row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scheme", default="sgx1")
    scheme = parser.parse_args().scheme
    print_header("Capacity", "Updates", "Peak, MiB")
    for capacity, updates in [("128GiB", "2M"), ("8TiB", "2M"), ("128GiB", "8M")]:
        options = "--scheme", scheme, "--mode", "lifetime", "--set", f"dram.capacity={capacity}"
        run = measure(cipherline_run(f"gups:size=512MiB,updates={updates}", *options))
        print_row(capacity, updates, f"{run.peak_bytes / 2**20:.0f}")


if __name__ == "__main__":
    main()

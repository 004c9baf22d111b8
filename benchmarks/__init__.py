"""Benchmarks, one to a file. Run one with `python -m benchmarks.NAME --help`."""

import csv
import json
import os
import subprocess
from pathlib import Path

import pytest

import cipherline


def test_a_comparison_leaves_a_table_and_a_figure(command, trace):
    table = command.output("compare", trace, "stream:size=1MiB", "--schemes", "xts,sgx1")
    for words in ("slowdown", "geometric mean", "protects against", "unequal guarantees"):
        assert words in table
    folder = Path("cipherline-results")
    assert (folder / "comparison.png").read_bytes().startswith(b"\x89PNG")
    results = json.loads((folder / "results.json").read_text())
    assert [result["scheme"]["name"] for result in results] == ["none", "xts", "sgx1"] * 2


def test_time_is_relative_to_no_protection(command, trace):
    none, xts = command.json("compare", "-", "--schemes", "xts,none", input=trace.read_text())
    assert none["normalized_time"] == 1
    assert xts["normalized_time"] == xts["simulated_ns"] / none["simulated_ns"] > 1
    frame = cipherline.compare([trace], schemes=["xts"])
    assert frame["normalized_time"].tolist() == [1, xts["normalized_time"]]


def test_changing_a_part_leaves_the_baseline_unprotected(command, trace):
    none, sgx1 = command.json(
        "compare", trace, "--schemes", "sgx1", "--set", "scheme.counters=split"
    )
    assert none["scheme"]["protects_against"] == []
    assert sgx1["settings"]["scheme.counters"] == "split"


@pytest.mark.parametrize("mode", ["timed", "lifetime"])
def test_users_names_stay_text(command, trace, mode):
    workload = trace.rename('=cmd|"x" $\\frac{$ [bold] 漢.trace')
    Path("@$^$[red].toml").write_text('extends = "xts"\n')
    options = "--schemes", "@$^$[red].toml", "--mode", mode, "--out", "."
    table = command.output("compare", workload, *options)
    assert workload.name in table
    assert "@$^$[red]" in table
    _, row = csv.DictReader(Path("results.csv").read_text().splitlines())
    assert (row["workload"], row["scheme"]) == (f"'{workload.name}", "'@$^$[red]")
    assert Path("comparison.pdf").read_bytes().startswith(b"%PDF")


def test_runs_side_by_side_give_the_same_results(trace):
    def results(jobs):
        workloads = ["gups:size=2MiB", trace, "bfs:size=1MiB"]
        frame = cipherline.compare(workloads, ["sgx1", "xts"], instructions="5K", jobs=jobs)
        return frame.drop(columns=frame.filter(like="host.").columns)

    assert results(1).equals(results(4))


def test_results_are_saved_though_the_tables_reader_has_gone(command, trace, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer) as closed:
        words = [command.path, "compare", trace, "--schemes", "xts", "--out", "out"]
        subprocess.run(words, stdout=closed, env=os.environ | {"PYTHONUNBUFFERED": "1"})
    assert (tmp_path / "out/results.json").exists()


def test_a_part_chosen_for_the_baseline_alone_is_refused(command, trace):
    words = "compare", trace, "--schemes", "none", "--set", "scheme.encryption=cbc"
    assert "scheme.encryption" in command.refusal(*words)

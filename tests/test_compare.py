import csv
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import as_run_alone

import cipherline
from cipherline._cli import make_parser


@pytest.mark.parametrize("workload", ["gups:size=2MiB", "pagerank:scale=12,threads=2"])
def test_schemes_that_share_a_rehearsal_give_what_each_gives_alone(command, workload):
    small = "--set=l1.size=4KiB", "--set=l2.size=16KiB", "--set=llc.size=64KiB"
    options = workload, *small, "--instructions=20K"
    schemes = "--schemes=sc64,morphable,predict,rmcc"
    for result in command.json("compare", *options, schemes, "--jobs=1")[2:]:
        alone = command.json("run", *options, "--scheme", result["scheme"]["name"])
        assert alone["steady"]["counters"] == "lived"
        assert as_run_alone(result) == as_run_alone(alone)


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


@pytest.fixture
def failing(monkeypatch):
    """Makes the runs of `xts` fail on workloads whose path holds the given word."""

    def failing(word):
        def start_run(simulation, workload, start=cipherline._native.Simulation.start_run):
            settings = json.loads(simulation.plan([]))["departures"]
            scheme = cipherline.show(settings=settings)["scheme"]
            if scheme["protects_against"] == ["snooping"] and word in workload:
                raise cipherline.SimulationError("it broke")
            return start(simulation, workload)

        monkeypatch.setattr(cipherline._native.Simulation, "start_run", start_run)

    return failing


def test_a_scheme_that_fails_costs_only_its_own_row_and_mean(command, trace, failing, capsys):
    failing("small")
    words = "compare", "small.trace", "gups:size=1MiB", "--schemes=xts,sgx1", "--instructions=1K"
    options = make_parser()[0].parse_args(words)
    options.program = None
    with pytest.raises(cipherline.SimulationError, match=r"^xts on small\.trace: it broke$"):
        options.execute(options)
    means = capsys.readouterr().out.partition("geometric mean")[2]
    assert re.search(r"xts +-\n *sgx1 +\+\d", means)
    frame = cipherline.load("cipherline-results")
    assert frame["scheme"].tolist() == ["none", "xts", "sgx1"] * 2
    assert frame["status"].tolist() == ["ok", "failed", *["ok"] * 4]
    assert "1 of 6 runs have no result" in Path("cipherline-results/report.html").read_text()


def test_a_baseline_that_fails_costs_its_workload(trace, failing):
    failing("small")
    with pytest.raises(cipherline.SimulationError, match=r"small\.trace: it broke") as failure:
        cipherline.compare([trace, "gups:size=1MiB"], "sgx1", baseline="xts", instructions="1K")
    assert set(failure.value.results["workload"]) == {"gups:size=1MiB"}


def test_a_scheme_does_not_take_the_place_of_a_failed_namesake(command, trace, failing):
    failing("small")
    for scheme in ("xts", "sgx1"):
        Path(scheme).mkdir()
        Path(scheme, "mine.toml").write_text(f'extends = "{scheme}"')
    with pytest.raises(cipherline.SimulationError) as failure:
        cipherline.compare(trace, ["xts/mine.toml", "sgx1/mine.toml"])
    assert failure.value.results["scheme"].tolist() == ["none", "mine (2)"]


@pytest.mark.skipif(not shutil.which("valgrind"), reason="Valgrind is not installed")
def test_a_live_program_goes_on_for_the_other_schemes(failing):
    failing("true")
    with pytest.raises(cipherline.SimulationError, match="xts on true: it broke") as failure:
        cipherline.compare(cipherline.Program(["true"]), "xts,sgx1")
    assert failure.value.results["scheme"].tolist() == ["none", "sgx1"]

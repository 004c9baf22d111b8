"""What users stored with earlier releases. Each folder in `released` was written by that one."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from decoder import Decoder

import cipherline

ROOT = Path(__file__).parent.parent
RELEASES = sorted((ROOT / "tests/released").iterdir())
RETIRED = ["scheme.family", "hash_tree.hash_bits", "tree_prefetch.adaptive"]


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def release(request, command):
    """Its version. Its files are in the current folder."""
    shutil.copytree(request.param, ".", dirs_exist_ok=True)
    return request.param.name


def read(name):
    return json.loads(Path(name).read_text())


def test_documented_names_remain_and_the_shared_files_open(reference, command, monkeypatch):
    monkeypatch.setenv("PATH", str(command.path.parent), prepend=os.pathsep)
    check = [sys.executable, reference.parent / "released/check.py"]
    done = subprocess.run(check, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_trace_a_scheme_a_system_and_stored_settings_still_run(release):
    stored = read("result.json")
    by_files = cipherline.run("trace.clt", "scheme.toml", system="system.toml")
    assert (by_files.settings["tree.updates"], by_files.settings["dram.channels"]) == ("eager", 2)
    again = cipherline.run("trace.clt", settings=stored["settings"])
    changed = {key for key, value in stored["settings"].items() if again.settings.get(key) != value}
    assert changed == {*RETIRED, "scheme.encryption", "run.instructions"}
    unwalked = stored["traffic"] | {"page_table": {"reads": 0, "writes": 0, "bytes": 0}}
    assert (again.instructions, again.traffic) == (stored["instructions"], unwalked)


@pytest.mark.parametrize(
    ("text", "scheme", "settings", "ignored"),
    [
        ("scheme = { family = 'direct', mac = 'ecc', mac_bits = 28 }", "xts-mac", {}, []),
        ("extends = 'sgx1'\nscheme = { family = 'direct', mac = 'none' }", "xts", {}, []),
        (
            "extends = 'sc64'\nscheme = { family = 'layered', integrity = 'log-hash' }",
            "lhash",
            {},
            [],
        ),
        ("extends = 'cpt'\ntree_prefetch.adaptive = true", "pcpt", {}, []),
        ("extends = 'cpt'\nscheme = { family = 'counter-mode', leaves = 'plain' }", "pt", {}, []),
        (
            "extends = 'chtree'\nhash_tree.hash_bits = 32",
            "chtree",
            {"scheme.tree": "hashes-32"},
            [],
        ),
        ("extends = 'sc64'\nscheme.pads = 'predicted'", "sc64", {"scheme.predictor": "minor"}, []),
        (
            "scheme = { family = 'direct', integrity = 'hash-tree' }",
            "xts",
            {},
            ["scheme.integrity"],
        ),
        (
            "scheme = { family = 'layered', encryption = 'otp', mac = 'ecc' }",
            "otp",
            {},
            ["scheme.mac"],
        ),
    ],
)
def test_a_scheme_file_of_version_1_keeps_its_meaning(tmp_path, text, scheme, settings, ignored):
    (path := tmp_path / "old.toml").write_text(f"format_version = 1\n{text}")
    window = {"warmup": 0, "instructions": "5K"}
    old = cipherline.run("gups:size=8MiB", path, **window)
    new = cipherline.run("gups:size=8MiB", scheme, settings=settings, **window)
    assert (old.cycles, old.traffic, old.prefetch) == (new.cycles, new.traffic, new.prefetch)
    warned = [it["message"].split()[0] for it in old.warnings if it["code"] == "unused-setting"]
    assert warned == ignored


def test_a_comparison_opens_without_figures_that_never_existed(release):
    frame = cipherline.load("comparison")
    assert frame["simulated_ns"].tolist() == [
        r["simulated_ns"] for r in read("comparison/results.json")
    ]
    assert frame["normalized_time"].isna().tolist() == [False, False, True, True]


def test_a_programs_arguments_stay_out_of_its_rows(release):
    assert "hunter2" in Path("program.json").read_text()
    assert "hunter2" not in cipherline.load("program.json").to_csv()


def test_vectors_and_a_scorecard_keep_their_meaning(release):
    from cipherline._output.kinds import REPRODUCTION, kind_of

    stored = read("vectors/vectors.json")
    again = cipherline.vectors("sgx1", operations=3, size="4KiB", out="vectors")
    assert again["format_version"] == stored["format_version"]
    assert again.keys() >= stored.keys()
    for vectors in (stored, again):
        written = {op["address"]: op["data"] for op in vectors["operations"] if op["op"] == "write"}
        assert written
        for address, data in written.items():
            assert Decoder(vectors).plaintext(address // 64, 0).hex() == data
    assert kind_of(Path()) is REPRODUCTION


def test_a_study_outlives_a_resume_that_is_killed_half_way(release, command):
    def runs():
        return {path: path.read_bytes() for path in Path("study/runs").glob("?" * 32 + ".json")}

    table, old_runs = Path("study/results.csv").read_bytes(), runs()
    before = cipherline.load("study")
    assert (before["status"] == "ok").all()
    times = {json.loads(run)["result"]["simulated_ns"] for run in old_runs.values()}
    assert set(before["simulated_ns"]) == times
    assert f"Cipherline {release}" in cipherline.report("study").read_text()
    # What a release wrongly credited a scheme with is not repeated.
    claimed = before.query("scheme == 'rmcc'")["scheme.protects_against"]
    assert set(claimed) == {" ".join(cipherline.show("rmcc")["scheme"]["protects_against"])}

    words = "sweep", "study.toml", "--out", "study", "--jobs", "1"
    with subprocess.Popen([command.path, *words]) as resume:
        while len(runs()) < len(old_runs) * 3 // 2 and resume.poll() is None:
            time.sleep(0.005)
        resume.kill()
    assert len(old_runs) < len(runs()) < 2 * len(old_runs)
    assert cipherline.load("study").equals(before)
    assert Path("study/results.csv").read_bytes() == table

    assert command.json(*words)["reused"] >= len(old_runs) // 2
    assert set(cipherline.load("study")["version"]) == {cipherline.__version__}
    assert cipherline.load("study/earlier/1").equals(before)
    assert set(before["version"]) == {release}
    assert Path("study/earlier/1/results.csv").read_bytes() == table
    assert Path("study/earlier/1/report.html").exists()
    assert not Path("study/report.html").exists()

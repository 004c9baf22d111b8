"""Folders of results: nothing in or around them is lost, and nothing leaks into them."""

import errno
import json
import os
import random
import shutil
import subprocess
import threading
from pathlib import Path

import pytest

import cipherline
from cipherline._choices import choices

SMALL = {"llc.size": "64KiB", "l2.size": "0", "run.instructions": "2K"}
STUDY = """\
workloads = ["gups:size=1MiB"]
schemes = ["xts"]
settings = { run.instructions = "2K", run.warmup = "1K" }
vary.cipher.aes_units = [1, 4]
"""
COMMANDS = {
    "results.csv": ["compare", "small.trace", "--schemes", "xts"],
    "report.html": ["compare", "small.trace", "--schemes", "xts"],
    "summary.csv": ["sweep", "study.toml"],
    "keys.hex": ["vectors", "--scheme", "xts", "--operations", "2", "--size", "4KiB"],
    "explain.png": ["explain", "small.trace"],
    "scorecard.md": ["reproduce", "shi", "--quick"],
}


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    folder = tmp_path_factory.mktemp("swept")
    (folder / "study.toml").write_text(STUDY)
    cipherline.sweep(folder / "study.toml", folder / "r")
    return folder


@pytest.fixture
def study(command, swept):
    """`study.toml`, and its results in `r`."""
    shutil.copytree(swept, ".", dirs_exist_ok=True)
    return sorted(Path("r/runs").glob("?" * 32 + ".json"))


def contents(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_strangers_file_is_not_replaced(command, trace, name):
    Path("study.toml").write_text(STUDY)
    Path(name).write_text("mine")
    before = contents(".")
    refusal = command.refusal(*COMMANDS[name], "--out", ".")
    assert name in refusal
    assert "--force" in refusal
    assert contents(".") == before


def test_force_replaces_an_edited_file_and_a_link_but_never_an_input(command):
    words = *COMMANDS["keys.hex"], "--out", "v"
    command.output(*words)
    command.output(*words)
    ours = contents("v")
    Path("v/keys.hex").write_bytes(ours["keys.hex"] + b"// my note")
    assert "keys.hex" in command.refusal(*words)
    Path("notes").write_text("mine")
    Path("v/root.hex").unlink()
    Path("v/root.hex").symlink_to("../notes")
    command.output(*words, "--force")
    assert (contents("v"), Path("notes").read_text()) == (ours, "mine")
    Path("results.csv").write_text("address,type\n0x40,read\n")
    words = "compare", "results.csv", "--schemes", "xts", "--out", ".", "--force"
    assert "also an input" in command.refusal(*words)


def test_a_new_comparison_keeps_the_one_before_whole(command, trace):
    cipherline.compare([trace, "gups:size=1MiB"], "xts", out="c", settings=SMALL)
    Path("c/figures/mine.txt").write_text("mine")
    first = contents("c")
    cipherline.compare(trace, "sgx1", out="c", mode="lifetime")
    kept = contents("c/earlier/1")
    assert kept.items() <= first.items()
    assert first.keys() - kept.keys() == {".cipherline.json", "figures/mine.txt"}
    assert set(cipherline.load("c")["scheme"]) == {"none", "sgx1"}
    assert not [*Path("c/figures").glob("*-by-workload.*")]
    assert Path("c/figures/mine.txt").exists()
    with pytest.raises(cipherline.InputError, match="holds a comparison"):
        cipherline.sweep({"workloads": [trace], "schemes": ["xts"]}, "c")


def test_a_comparison_does_not_hide_a_study(study, command, trace):
    before = contents("r")
    words = "compare", trace, "--schemes", "xts", "--out", "r"
    assert "holds a study" in command.refusal(*words)
    assert "holds a study" in command.refusal(*words, "--force")
    assert contents("r") == before


def test_names_in_a_study_never_become_paths(study, command):
    Path("r/figures/sensitivity-x").mkdir(parents=True)
    listing = Path("r/study.json")
    listing.write_text(listing.read_text().replace("cipher.aes_units", "x/../../../outside"))
    assert "study.json" in command.refusal("report", "r")
    assert not [*Path().glob("outside*")]


@pytest.mark.parametrize("name", ["runs/lock", "runs/digests.json", "runs", "checkpoints"])
def test_no_link_in_a_folder_is_followed(command, name):
    Path("study.toml").write_text(STUDY)
    Path("outside").mkdir()
    Path("outside/notes").write_text("mine")
    (link := Path("r", name)).parent.mkdir(parents=True)
    link.symlink_to(Path("outside/notes" if "/" in name else "outside").absolute())
    assert command("sweep", "study.toml", "--out", "r").returncode == (0 if "/" in name else 2)
    assert contents("outside") == {"notes": b"mine"}


def test_a_run_with_one_digit_changed_is_made_again(study):
    before, record = cipherline.load("r"), study[0].read_text()
    study[0].write_text(record.replace('"instructions": 2000', '"instructions": 2001', 1))
    assert "checksum" in cipherline.load("r")["error"].dropna().iloc[0]
    after = cipherline.sweep("study.toml", "r")
    assert after["instructions"].tolist() == before["instructions"].tolist()
    assert not Path("r/earlier").exists()


def test_a_missing_or_mistyped_key_is_read_or_refused(study):
    records = [json.loads(path.read_text())["result"] for path in study]
    records.sort(key=lambda result: result["scheme"]["protects_against"])
    records[0]["scheme"]["name"], records[1]["scheme"]["name"] = "none", "xts"
    rng, refused = random.Random(3), 0
    for _ in range(100):
        results = json.loads(json.dumps(records[:2]))
        table = rng.choice(results)
        while isinstance(inner := table[key := rng.choice([*table])], dict) and rng.random() < 0.8:
            if not inner:
                break
            table = inner
        if (wrong := rng.choice([None, "text", [], ...])) is ...:
            del table[key]
        else:
            table[key] = wrong
        Path("results.json").write_text(json.dumps(results))
        try:
            assert len(cipherline.load(".")) == 2
        except cipherline.InputError:
            refused += 1
    assert 0 < refused < 100
    del records[1]["epochs"]["ipc"]
    Path("results.json").write_text(json.dumps(records[:2]))
    with pytest.raises(cipherline.InputError, match=r"results\.json"):
        cipherline.report(".")


def test_a_replacement_that_fails_leaves_the_study_in_place(command, trace):
    study = {"workloads": [trace], "schemes": ["none"]}
    before = cipherline.sweep(study, "r")
    trace.write_text(trace.read_text() + "9 zebra\n")
    with pytest.warns(RuntimeWarning, match="study before stays"):
        cipherline.sweep(study, "r")
    assert cipherline.load("r").equals(before)
    assert cipherline.load("r/next.json")["status"].tolist() == ["failed"]


def test_a_checkpoint_serves_only_the_trace_that_it_was_made_from(command, trace):
    def run(checkpoint):
        simulation = choices("none", settings={"run.warmup": 500}).simulation()
        job = simulation.start_run(str(trace), checkpoint)
        result = json.loads(job.wait(60_000))
        return result.pop("host").get("checkpoint"), result

    assert [run("warm")[0], run("warm")[0]] == ["saved", "resumed"]
    trace.write_text("".join(f"9 {i * 8320}\n" for i in range(100)))
    assert run("warm") == ("saved", run(None)[1])


def test_an_edit_during_a_comparison_reaches_none_of_its_results(command, trace):
    def edit_and_feed():
        with open("pipe", "w") as pipe:
            Path("mine.toml").write_text('extends = "sgx1"')
            pipe.write(trace.read_text())

    Path("mine.toml").write_text('extends = "xts"')
    os.mkfifo("pipe")
    threading.Thread(target=edit_and_feed, daemon=True).start()
    frame = cipherline.compare(["pipe", trace], "mine.toml")
    assert frame["scheme"].tolist() == ["none", "mine"] * 2
    assert frame["traffic.counter.reads"].sum() == 0


def test_a_trace_that_changes_during_a_comparison_fails(command, trace, monkeypatch):
    def start_and_edit(*order):
        trace.write_text(trace.read_text() + "1 64\n")
        return start(*order)

    start = cipherline._native.Simulation.start_run
    monkeypatch.setattr(cipherline._native.Simulation, "start_run", start_and_edit)
    with pytest.raises(cipherline.SimulationError, match="changed while"):
        cipherline.compare(trace, "xts", jobs=1)


def test_checkpoints_give_way_on_a_full_disk(study, monkeypatch):
    def fsync(_):
        if is_full_anyway or [*Path("r/checkpoints").iterdir()]:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    is_full_anyway = False
    assert [*Path("r/checkpoints").iterdir()]
    monkeypatch.setattr(os, "fsync", fsync)
    assert (cipherline.sweep("study.toml", "r")["status"] == "ok").all()
    before, is_full_anyway = contents("r"), True
    with pytest.raises(OSError, match=r"No space left on device: 'r/runs/digests\.json'"):
        cipherline.sweep("study.toml", "r")
    assert contents("r") == before


def test_one_bad_trace_does_not_cost_a_comparison_the_others(command, trace):
    Path("bad.trace").write_text(trace.read_text() + "9 zebra\n")
    done = command("compare", "bad.trace", trace, "--schemes", "xts", "--out", "c")
    assert done.returncode == 2
    assert "bad.trace:101" in done.stderr
    assert cipherline.load("c")["workload"].tolist() == ["small.trace"] * 2
    with pytest.raises(cipherline.InputError, match="zebra") as failure:
        cipherline.compare(["bad.trace", trace], "xts")
    assert failure.value.results["scheme"].tolist() == ["none", "xts"]


def test_shared_files_have_no_paths_and_no_wider_readers_than_their_sources(command, trace):
    traces = []
    for name, tail in (("a", ""), ("b", "9 zebra\n")):
        (folder := Path("hush-hush", name).absolute()).mkdir(parents=True)
        traces.append(folder / trace.name)
        traces[-1].write_text(trace.read_text() + tail)
    traces[0].chmod(0o600)
    with pytest.warns(RuntimeWarning, match="runs failed"):
        frame = cipherline.sweep({"workloads": traces, "schemes": ["none"]}, "r")
    assert frame["workload"].tolist() == ["a/small.trace", "b/small.trace"]
    cipherline.report("r")
    for name, written in contents("r").items():
        if name.startswith("runs/") and b'"result"' in written:
            written = json.dumps(json.loads(written)["result"] | {"host": None}).encode()
        assert b"hush-hush" not in written, name
        assert Path("r", name).stat().st_mode & 0o077 == 0, name
    assert "hush-hush" not in frame.to_csv()


def test_comparisons_at_once_in_one_folder_are_all_kept(command, trace):
    words = command.path, "compare", trace, "--mode", "lifetime", "--schemes"
    started = [subprocess.Popen([*words, scheme]) for scheme in ("xts", "sgx1")]
    assert [process.wait() for process in started] == [0, 0]
    folders = "cipherline-results", "cipherline-results/earlier/1"
    assert {cipherline.load(folder)["scheme"][1] for folder in folders} == {"xts", "sgx1"}

"""Studies on this machine: what they run, keep and refuse."""

import csv
import json
import os
import random
import shutil
from pathlib import Path

import pandas
import pytest
from conftest import as_run_alone

import cipherline
from cipherline._choices import choices
from cipherline._host import Room
from cipherline._output import Sources
from cipherline._output.folder import Folder
from cipherline._output.kinds import STUDY as KIND
from cipherline._study import runner
from cipherline._study.file import read_study
from cipherline._study.plan import plan_study
from cipherline._study.store import Store
from cipherline._sweep import Sweep

ROOT = Path(__file__).parent.parent
GUPS = "gups:size=2MiB"
SMALL = {"run.instructions": "10K", "llc.size": "64KiB", "l2.size": "0"}
STUDY = """\
# Zoë's study
workloads = ["gups:size=2MiB"]
schemes = ["sgx1"]
seeds = [1, 2]
[settings]
run.warmup = 0
run.instructions = "10K"
[vary]
metadata_cache.size = ["16KiB", "1MiB"]
"""


def without_host(result):
    """Whether a setting is unused depends on the other schemes of a study."""
    kept = as_run_alone(result)
    return kept | {"warnings": [it for it in result["warnings"] if it["code"] != "unused-setting"]}


def planned(study, folder):
    return plan_study(read_study(study), Store(folder / "out"))


def run_studies(studies, path, **options):
    return runner.run_studies(studies, Folder(path, KIND, Sources(), force=False), **options)


def stamps(folder):
    return {
        path.name: path.stat().st_mtime_ns
        for path in Path(folder).glob("runs/" + "?" * 32 + ".json")
    }


def test_each_row_is_what_a_single_run_gives(command):
    Path("study.toml").write_text(STUDY)
    document = command.json("sweep", "study.toml", "--out", "out")
    # One baseline for each seed serves both sizes.
    assert (len(document["runs"]), document["made"]) == (8, 6)
    for row in document["runs"]:
        options = {"settings": row["varied"], "seed": row["seed"]}
        options |= {"warmup": 0, "instructions": "10K"}
        alone = cipherline.run(GUPS, row["scheme"], **options)
        assert without_host(row["result"]) == without_host(alone.to_dict())
        baseline = cipherline.run(GUPS, **options).simulated_ns
        assert row["result"]["normalized_time"] == alone.simulated_ns / baseline

    frame = cipherline.load("out")
    assert frame["metadata_cache.size"].tolist() == ["16KiB"] * 4 + ["1MiB"] * 4
    for table in (pandas.read_parquet("out/results.parquet"), pandas.read_csv("out/results.csv")):
        assert list(table.columns) == [name for name in frame if not name.startswith("host.")]
        assert table["normalized_time"].tolist() == pytest.approx(frame["normalized_time"].tolist())
    one, two = frame.query("scheme == 'sgx1'")["normalized_time"][:2]
    summary = pandas.read_csv("out/summary.csv").query("scheme == 'sgx1'").iloc[0]
    assert summary["normalized_time"] == pytest.approx((one + two) / 2)
    assert summary["normalized_time_ci95"] == pytest.approx(12.7062 * abs(one - two) / 2, rel=1e-4)


def test_only_what_is_new_changed_or_damaged_runs_again(tmp_path, trace):
    def made(**changes):
        before = stamps(tmp_path / "out")
        frame = cipherline.sweep(study | changes, tmp_path / "out")
        assert (frame["status"] == "ok").all()
        return len(stamps(tmp_path / "out").items() - before.items())

    study = {"workloads": [trace], "schemes": ["xts"]}
    assert made() == 2
    os.utime(trace)
    assert made(settings={"llc.size": 16 << 20}) == 0
    assert made(schemes=["xts", "sgx1"]) == 1
    damaged = tmp_path / "out/runs" / next(iter(stamps(tmp_path / "out")))
    damaged.write_bytes(damaged.read_bytes()[:100])
    assert made(schemes=["xts", "sgx1"]) == 1
    # The same length and time of change.
    status = trace.stat()
    trace.write_text(trace.read_text().replace("9 ", "8 "))
    os.utime(trace, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert made() == 2


def test_keys_follow_the_build_and_not_the_folder(tmp_path, trace, monkeypatch):
    def keys(path):
        return planned({"workloads": [path], "schemes": ["xts"]}, tmp_path).runs.keys()

    first = keys(trace)
    (tmp_path / "moved").mkdir()
    assert keys(shutil.copy(trace, tmp_path / "moved")) == first
    (tmp_path / "other.so").write_bytes(b"another build")
    monkeypatch.setattr(cipherline._native, "__file__", str(tmp_path / "other.so"))
    assert not keys(trace) & first


def test_a_trace_that_changes_after_planning_fails_its_runs(tmp_path, trace):
    sweep = Sweep(
        {"workloads": [trace], "schemes": ["none"]}, tmp_path, 1, *[None] * 3, False, None, False
    )
    trace.write_text("1 64\n")
    sweep.run()
    assert sweep.outcomes[0].error == "small.trace is not what it was when the sweep began"


def test_a_failed_run_is_recorded_and_the_rest_go_on(command, trace):
    Path("=bad.trace").write_text(trace.read_text() + "9 zebra\n")
    Path("s.toml").write_text('workloads = ["=bad.trace", "small.trace"]\nschemes = ["xts"]')
    done = command("sweep", "s.toml", "--out", "out")
    assert done.returncode == 1
    assert "2 of 4 runs failed" in done.stderr
    assert "Traceback" not in done.stderr
    rows = [*csv.DictReader(Path("out/results.csv").read_text().splitlines())]
    assert [row["status"] for row in rows] == ["failed", "failed", "ok", "ok"]
    assert rows[0]["workload"] == "'=bad.trace"
    assert "bad.trace:101" in rows[0]["error"]
    with pytest.warns(RuntimeWarning, match="2 of 4 runs failed"):
        assert cipherline.sweep("s.toml", "out")["normalized_time"].count() == 2


def test_paths_start_at_the_study_and_equal_names_stay_apart(tmp_path, trace):
    for folder, scheme in (("a", "xts"), ("c++", "sgx1")):
        (tmp_path / folder).mkdir()
        shutil.copy(trace, tmp_path / folder)
        (tmp_path / folder / "mine.toml").write_text(f'extends = "{scheme}"')
    (tmp_path / "tiny.toml").write_text("core.count = 2")
    (tmp_path / "s.toml").write_text(
        'workloads = ["a/small.trace", "c++/small.trace", "c++/small.trace+gups"]\n'
        'schemes = ["a/mine.toml", "c++/mine.toml", "NONE"]\nsystem = "tiny.toml"'
    )
    cells = planned(tmp_path / "s.toml", tmp_path).cells
    assert [cell.scheme for cell in cells[:3]] == ["none", "a/mine.toml", "c++/mine.toml"]
    assert [c.workload for c in cells[::3]] == [
        "a/small.trace",
        "c++/small.trace",
        "small.trace+gups",
    ]
    assert {cell.system for cell in cells} == {"tiny"}


def test_studies_share_their_runs(tmp_path):
    first = {"workloads": [GUPS], "schemes": ["xts"], "settings": SMALL}
    second = first | {"vary": {"cipher": {"aes_latency": ["10ns", "10000ps", "40ns"]}}}
    (_, alone), (_, same, _, slower) = run_studies([first, second], tmp_path)
    assert len(stamps(tmp_path)) == 3
    assert alone.result == same.result
    assert slower.varied == {"cipher.aes_latency": "40ns"}
    assert slower.normalized_time > same.normalized_time > 1


@pytest.mark.parametrize(
    ("key", "values"),
    [
        ("scheme.compression", ["none", "curtailed"]),
        ("scheme.family", ["counter-mode", "curtailed"]),
    ],
)
def test_a_varied_part_leaves_the_baseline_unprotected(tmp_path, key, values):
    plan = planned({"workloads": [GUPS], "schemes": ["sc64"], "vary": {key: values}}, tmp_path)
    assert [cell.varied[key] for cell in plan.cells[::2]] == values
    chosen = [plan.runs[cell.key].settings for cell in plan.cells]
    assert [it["scheme.encryption"] for it in chosen] == ["none", "counter-mode"] * 2
    assert [it["scheme.compression"] for it in chosen[1::2]] == ["none", "curtailed"]


def test_the_baseline_reads_none_of_the_settings_that_it_is_shared_across():
    def other_values(setting):
        default, rng = setting["default"], random.Random(setting["name"])
        guesses = [
            *setting["choices"],
            "true",
            "false",
            "1",
            "2",
            "16",
            "64",
            "3ns",
            "4KiB",
            "50%",
            "0",
        ]
        return [guess for guess in rng.sample(guesses, len(guesses)) if guess != default]

    usual = cipherline.run(GUPS, settings=SMALL, warmup="5K").to_dict()
    changes = {}
    for setting in cipherline.list("settings"):
        if not (key := setting["name"]).startswith(("scheme.", "run.", "trace.", "cxl.")):
            for value in other_values({"choices": [], **setting}):
                try:
                    shown = choices("none", settings=SMALL | {key: value}).plan()
                except cipherline.InputError:
                    continue
                if key in shown["unread_without_protection"]:
                    changes[key] = value
                if key in shown["departures"]:
                    break
    assert {"cipher.aes_units", "memo.entries", "metadata_cache.size"} <= changes.keys()
    whole_table = usual["settings"] | changes
    changed = cipherline.run(GUPS, settings=whole_table).to_dict()
    assert without_host(changed) | {"settings": None} == without_host(usual) | {"settings": None}


WARMED = {
    "workloads": [GUPS],
    "schemes": ["sc64"],
    "settings": SMALL | {"run.warmup": "200K"},
    "vary": {"cipher.aes_latency": ["10ns", "20ns", "30ns"]},
}


def test_one_run_warms_up_for_all_that_differ_in_timing(tmp_path):
    [outcomes] = run_studies([WARMED], tmp_path, jobs=4)
    protected = outcomes[1::2]
    assert [o.result["host"]["checkpoint"] for o in protected] == ["saved", "resumed", "resumed"]
    for outcome in protected:
        alone = cipherline.run(GUPS, "sc64", settings=WARMED["settings"] | outcome.varied)
        assert without_host(outcome.result) == without_host(alone.to_dict())

    files = sorted((tmp_path / "checkpoints").iterdir(), key=lambda path: path.stat().st_mtime_ns)
    (tmp_path / "checkpoints/notes.txt").write_text("mine")
    run_studies([WARMED], tmp_path, checkpoint_cap=files[-1].stat().st_size)
    assert {p.name for p in (tmp_path / "checkpoints").iterdir()} == {files[-1].name, "notes.txt"}


@pytest.mark.parametrize("cap", [0, "1KiB"])
def test_checkpoints_stay_under_their_cap(tmp_path, cap):
    assert (cipherline.sweep(WARMED, tmp_path, checkpoint_cap=cap)["status"] == "ok").all()
    assert not [*tmp_path.glob("checkpoints/*")]


def test_runs_at_once_are_bounded_by_cores_and_memory():
    room = Room(3)
    half = room.memory // 2
    assert room.admits(4 * half, [])
    assert room.admits(half, [half])
    assert not room.admits(half, [half, half])
    assert not room.admits(1, [1, 1, 1])


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"sgx1"', '"sgx1", "synergie"', "synergy"),
        ('"gups:size=2MiB"', '"gups", "absent.trace"', "absent.trace"),
        ('"gups:size=2MiB"', '"-"', "pipe"),
        ('"1MiB"', '"1 parsec"', "metadata_cache.size"),
        ("metadata_cache.size", "metadata_cache.sise", 'mean "metadata_cache.size"'),
        ('["16KiB", "1MiB"]', "[]", "empty"),
        ('"16KiB"', "16KiB", "line 9"),
        ('"16KiB"', "\u201c16KiB\u201d", r"line 9.*U\+201C"),
        ("seeds =", "seeds\u00a0=", r"U\+00A0"),
        ("workloads", "workload", 'mean "workloads"'),
        ("seeds = [1, 2]", "seeds = 3", "list"),
        ("[1, 2]", "[1, -2]", "run.seed"),
        ("[1, 2]", f"[{'9' * 5000}]", "digits"),
        ("[1, 2]", f"[0x{'9' * 5000}]", "digits"),
        ("[vary]", f"[vary{'.a' * 5000}]", "nested"),
        ("seeds = [1, 2]", "format_version = 2", "format_version 2"),
        ("[vary]", '[vary]\nsystem = "default"', "above any"),
        ("[vary]", "[vary]\nrun.instructions = [1]", "both"),
        ('"10K"', '["10K"]', r"under \[vary\]"),
        ("[1, 2]", str([*range(60_000)]), "240,000 runs"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_study_is_refused_before_anything_is_written(tmp_path, old, new, cause):
    (tmp_path / "s.toml").write_text(STUDY.replace(old, new))
    with pytest.raises(cipherline.InputError, match=rf"s\.toml: .*{cause}"):
        cipherline.sweep(tmp_path / "s.toml", tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--jobs 0", "jobs"),
        ("--scheduler 127.0.0.1", "HOST:PORT"),
        ("--checkpoint-cap lots", "8GiB"),
        ("--slurm qeue=long", "queue"),
        ("--slurm --scheduler 127.0.0.1:1", "not both"),
    ],
)
def test_bad_options_are_refused(command, options, cause):
    Path("s.toml").write_text(STUDY)
    assert cause in command.refusal("sweep", "s.toml", "--out", "out", *options.split())


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [("\ufeff", "utf-8"), ("\ufeff", "utf-16-le"), ("\ufeff", "utf-16-be"), ("", "cp1252")],
)
def test_a_study_reads_the_same_however_it_was_saved(tmp_path, mark, encoding):
    (path := tmp_path / "s.toml").write_text(STUDY)
    clean = read_study(path)
    path.write_bytes((mark + STUDY.replace("\n", "\r\n")).encode(encoding))
    assert read_study(path) == clean


def test_a_nul_byte_is_named_and_no_encoding_is_guessed(tmp_path):
    for contents, line in ((STUDY.encode("utf-16-le"), 1), (STUDY.encode() + b"\0", 10)):
        (tmp_path / "s.toml").write_bytes(contents)
        with pytest.raises(cipherline.InputError, match=f"line {line} holds a NUL byte.*UTF-8"):
            read_study(tmp_path / "s.toml")


def test_a_mangled_study_is_read_or_refused(tmp_path):
    rng, refused = random.Random(8), 0
    for _ in range(300):
        contents = bytearray(STUDY.encode())
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(contents))
            contents[at : at + rng.randint(0, 9)] = rng.choices(b'[]{}=".,\n\0\xff1a', k=2)
        (tmp_path / "s.toml").write_bytes(contents)
        try:
            read_study(tmp_path / "s.toml")
        except cipherline.InputError:
            refused += 1
    assert 0 < refused < 300


def test_a_folder_takes_one_sweep_at_a_time(tmp_path):
    folder = Folder(tmp_path, KIND, Sources(), force=False)
    with Store(tmp_path).writing(folder), pytest.raises(cipherline.InputError, match="another"):
        cipherline.sweep(WARMED, tmp_path)


def test_a_folder_from_a_later_release_is_refused(tmp_path):
    (tmp_path / "study.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(cipherline.InputError, match="format_version 99"):
        cipherline.load(tmp_path)


@pytest.mark.parametrize("name", ["aes-units", "counter-cache"])
def test_the_example_studies_are_valid(tmp_path, name):
    plan = planned(ROOT / f"examples/studies/{name}.toml", tmp_path)
    assert len(plan.cells) > len(plan.runs) > 0


def test_runs_that_share_a_survey_and_a_rehearsal_equal_those_that_do_not(tmp_path):
    settings = {
        "llc.size": "1MiB",
        "l2.size": "64KiB",
        "run.mode": "lifetime",
        "run.instructions": "99K",
    }
    study = {
        "workloads": ["bfs:scale=18,iterations=1"],
        "schemes": ["sc64", "toleo"],
        "settings": settings,
    }
    shared = cipherline.sweep(study, tmp_path / "shared")
    # The survey, and the tapes of the rehearsal, beside each run's own checkpoint.
    assert len([*(tmp_path / "shared/checkpoints").iterdir()]) == 2 + 3
    alone = cipherline.sweep(study, tmp_path / "alone", checkpoint_cap=0)
    columns = [name for name in shared.columns if not name.startswith("host.")]
    assert shared[columns].equals(alone[columns])

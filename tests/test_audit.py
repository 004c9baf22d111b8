"""`verify` and `diff`, on folders that were moved and then changed."""

import json
import shutil
from pathlib import Path

import pandas
import pytest

import cipherline
from cipherline._study.identity import key_of

GUPS = "gups:size=4MiB,updates=1G"
SHORT = {"run.warmup": 0, "run.instructions": "3K", "core.dependences": "independent"}
PLUGIN = """
import pathlib, cipherline
pathlib.Path({mark!r}).touch()
class First(cipherline.Replacement):
    name, extends = "first", "sc64"
    def victim(self, *arguments): return 0
"""


@pytest.fixture(scope="module")
def origin(tmp_path_factory):
    home = tmp_path_factory.mktemp("origin")
    (home / "t.trace").write_text("".join(f"9 {i * 4160}\n" for i in range(400)))
    (home / "mine.toml").write_text('extends = "sc64"\ntree.root_size = "4KiB"')
    study = {"workloads": [home / "t.trace", GUPS], "schemes": [home / "mine.toml"]}
    cipherline.sweep(study | {"settings": SHORT}, home / "study")
    options = {"settings": SHORT, "out": home / "comparison", "vary_placement": True}
    cipherline.compare(f"{GUPS}+{home}/t.trace", "xts", **options)
    return home


@pytest.fixture
def moved(origin, command):
    """Without the scheme's file, and with the trace in a folder of its own."""
    for name in ("study", "comparison"):
        shutil.copytree(origin / name, name)
    Path("far/away").mkdir(parents=True)
    shutil.copy(origin / "t.trace", "far/away")


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def faults(folder, **options):
    found = cipherline.verify(folder, traces="far", **options)
    assert found["agrees"] == (not found["differences"])
    return {(it["kind"], it["name"]): it["message"] for it in found["differences"]}


def record_of(scheme, workload):
    cells = json.loads(Path("study/study.json").read_text())["cells"]
    key = next(it["key"] for it in cells if (it["scheme"], it["workload"]) == (scheme, workload))
    return Path(f"study/runs/{key}.json")


@pytest.mark.usefixtures("moved")
class TestVerify:
    @pytest.mark.parametrize(("folder", "runs"), [("study", 4), ("comparison", 2)])
    def test_a_moved_folder_verifies_and_is_left_alone(self, command, folder, runs):
        before = contents(folder)
        Path("far/away/t.trace").rename("far/renamed")
        assert f"{runs} of {runs} runs" in command.output("verify", folder, "--traces", "far")
        assert contents(folder) == before

    def test_a_changed_or_missing_trace_is_named(self, command):
        trace = Path("far/away/t.trace")
        trace.write_text(trace.read_text().replace("9", "8", 1))
        done = command("verify", "study", "--traces", "far", "--sample", "1")
        assert done.returncode == 1
        assert "trace t.trace: far/away/t.trace has the digest" in done.stdout
        trace.unlink()
        assert "not found" in faults("comparison")["trace", "t.trace"]

    @pytest.mark.parametrize("is_covered_up", [False, True])
    def test_a_changed_figure_is_named_with_its_run(self, is_covered_up):
        record = json.loads((path := record_of("mine", GUPS)).read_text())
        record["result"]["traffic"]["tree"]["reads"] += 1
        if is_covered_up:
            del record["checksum"]
            record["checksum"] = key_of(record)
        path.write_text(json.dumps(record))
        found = faults("study")
        assert "traffic.tree.reads" in found.pop(("run", f"mine on {GUPS}"))
        assert {kind for kind, _ in found} == {"file"}
        assert (("file", f"runs/{path.name}") in found) != is_covered_up

    def test_changed_tables_are_named_with_their_cells(self):
        for name in ("results.csv", "summary.csv", "results.parquet"):
            is_csv, path = name.endswith("csv"), f"study/{name}"
            frame = pandas.read_csv(path) if is_csv else pandas.read_parquet(path)
            frame.loc[1, "normalized_time"] = 1.01
            (frame.to_csv if is_csv else frame.to_parquet)(path, index=False)
        found = faults("study", sample=1)
        assert len(found) == 3
        assert all(
            "normalized_time in row 2 (mine on t.trace) is 1.01" in it for it in found.values()
        )

    def test_changes_to_a_comparison_are_named(self):
        results = json.loads((path := Path("comparison/results.json")).read_text())
        results[1]["normalized_time"] = 1.0
        results[1]["simulated_ns_if"]["huge_pages"] += 1
        path.write_text(json.dumps(results))
        Path("comparison/comparison.png").write_bytes(b"another picture")
        found = faults("comparison")
        assert "normalized_time in row 2" in found["file", "results.json"]
        assert "simulated_ns_if.huge_pages" in found["run", f"xts on {GUPS}+t.trace"]
        assert ("file", "comparison.png") in found

    def test_a_sample_is_stated(self, command):
        found = command.json("verify", "study", "--traces", "far", "--sample", "30%", "--seed", "5")
        assert (len(found["made_again"]), found["sample"]) == (2, {"runs": 2, "seed": 5})
        assert "sample" in command.refusal("verify", "study", "--sample", "0")

    @pytest.mark.parametrize("damage", ["cut", "later"])
    @pytest.mark.parametrize("name", ["study.json", ".cipherline.json", None])
    def test_what_cannot_be_read_is_refused_by_name(self, name, damage):
        path = Path("study", name) if name else record_of("none", GUPS)
        later = json.dumps(json.loads(path.read_text()) | {"format_version": 99})
        path.write_text(path.read_text()[:50] if damage == "cut" else later)
        before = contents("study")
        for call in (cipherline.verify, lambda folder: cipherline.diff("comparison", folder)):
            with pytest.raises(cipherline.InputError, match=path.name):
                call("study")
        assert contents("study") == before

    def test_a_stored_name_cannot_lead_elsewhere(self):
        text = (path := Path("comparison/results.json")).read_text()
        path.write_text(text.replace('"path": "0/t.trace"', '"path": "0/../../t.trace"'))
        with pytest.raises(cipherline.InputError, match="no name of a trace"):
            faults("comparison")

    def test_a_report_says_what_made_it(self, command):
        digest = command.json("inspect", "far/away/t.trace")["read_with"]["digest"]
        page = Path("comparison/report.html").read_text()
        assert digest in page
        assert f"Cipherline {cipherline.__version__}, build " in page


def test_a_plugin_is_kept_and_loaded_only_by_name(command, tmp_path):
    mark = tmp_path / "loaded"
    Path("first.py").write_text(PLUGIN.format(mark=str(mark)))
    study = {"workloads": GUPS, "schemes": "first", "plugins": "first.py", "settings": SHORT}
    cipherline.sweep(study, "study")
    for path in (mark, Path("first.py")):
        path.unlink()
    assert "--plugin" in command.refusal("verify", "study")
    assert not mark.exists()
    [copy] = Path("study/plugins").rglob("*.py")
    assert command.output("verify", "study", "--plugin", copy).endswith("all agrees\n")


@pytest.mark.usefixtures("moved")
def test_diff_names_each_cause_and_the_figures_that_it_moved(command, origin):
    assert not cipherline.diff("study", origin / "study")["differs"]
    Path("t.trace").write_text("".join(f"8 {i * 4160}\n" for i in range(400)))
    Path("mine.toml").write_text('extends = "sc64"\ntree.root_size = "64KiB"')
    study = {"workloads": ["t.trace", GUPS], "schemes": ["mine.toml", "xts"], "settings": SHORT}
    after = cipherline.sweep(study, "after").set_index(["workload", "scheme"])
    found = cipherline.diff("study", "after")
    assert not found["versions"]
    assert [it["name"] for it in found["inputs"]] == ["t.trace"]
    [setting] = found["settings"]
    assert [*setting.values()][:3] == ["tree.root_size", "4KiB", "64KiB"]
    assert setting["runs"] == ["mine on t.trace", f"mine on {GUPS}"]
    assert [it["only_in"] for it in found["runs"]] == ["second"] * 2
    figures = {
        it["run"]: {f["name"]: f["second"] for f in it["figures"]} for it in found["figures"]
    }
    assert f"none on {GUPS}" not in figures
    assert figures["mine on t.trace"]["ipc"] == after.loc[("t.trace", "mine"), "ipc"]
    assert "tree.root_size" in command.output("diff", "study", "after")


def test_inspect_says_what_a_trace_was_made_from(command, trace):
    command.output("convert", "gups:size=1MiB,updates=100", "--seed", "9", "-o", "built.clt")
    command.output("convert", trace, "-o", "read.clt")
    assert command.json("inspect", "built.clt")["origin"]["seed"] == "9"
    assert cipherline.inspect("read.clt")["origin"] == cipherline.inspect(trace)["read_with"]
    assert f"version {cipherline.__version__}" in command.output("inspect", "read.clt")

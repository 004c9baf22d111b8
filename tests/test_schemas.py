"""The shipped JSON Schemas: that they are current, and what they accept and refuse."""

import copy
import json
import re
import shutil
import tomllib
from importlib.resources import files
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

import cipherline
from cipherline._study.file import KEYS

ROOT = Path(__file__).parent.parent
SHIPPED = files("cipherline") / "schemas"
SMALL = {"run.warmup": 0, "run.instructions": "20K", "llc.size": "64KiB", "l2.size": "0"}
GUPS = "gups:size=2MiB"


def schema(kind):
    return json.loads((SHIPPED / f"{kind}.json").read_text())


def faults(kind, document):
    described = schema(kind)
    # Objects are open to later keys, but all of today's must be described.
    for part in described["$defs"].values() if kind == "result" else []:
        part["additionalProperties"] = False
    errors = Draft202012Validator(described).iter_errors(document)
    return [f"{error.json_path}: {error.message}" for error in errors]


def result(scheme="sgx1", workload=GUPS, **settings):
    return cipherline.run(workload, scheme, settings=SMALL | settings).to_dict()


def test_the_schemas_are_current_and_valid(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "docs")
    from schemas import schemas

    assert {path.name: path.read_text() for path in SHIPPED.iterdir()} == schemas(), "make docs"
    for kind in ("scheme", "system", "study", "result"):
        Draft202012Validator.check_schema(schema(kind))
    assert schema("study")["properties"].keys() == set(KEYS)


def test_every_key_of_the_manual_is_described():
    parts = [part["properties"] for part in schema("result")["$defs"].values()]
    assert all(key["description"] for part in parts for key in part.values())
    table = (ROOT / "docs/results.md").read_text().split("\n## ")[0]
    keys = " ".join(re.findall(r"`(\S+)`", " ".join(re.findall(r"(?m)^\| (`.*?) \|", table))))
    words = set(re.findall(r"\b[a-z]\w+", keys.replace("{down,up}_", "down_")))
    assert len(words) > 50
    assert words <= {key for part in parts for key in part}


@pytest.mark.parametrize("mode", ["timed", "lifetime"])
def test_the_results_of_every_preset_are_valid(mode):
    for scheme in cipherline.list("schemes"):
        assert not faults("result", result(scheme["name"], **{"run.mode": mode})), scheme["name"]


@pytest.mark.parametrize(
    ("key", "settings"),
    [
        ("sampling", {"sampling.period": "20K", "run.instructions": "100K"}),
        ("cxl", {"cxl.link": "engine-at-host"}),
        ("energy_delay_nj_s", {"dram.device": "ddr4-3200"}),
        ("metadata_miss_curve", {"run.mode": "lifetime", "run.miss_curve": "auto"}),
    ],
)
def test_optional_parts_of_a_result_are_valid(key, settings):
    assert (found := result(**settings))[key]
    assert not faults("result", found)


def test_the_results_of_traces_and_comparisons_are_valid(command, trace):
    Path("memory.trace").write_text("".join(f"0x{64 * line:x} R\n" for line in range(50)))
    options = "--schemes=sgx1", "--baseline=xts", "--vary-placement"
    results = command.json("compare", trace, "memory.trace", *options)
    assert results[2]["time_over_baseline_chained"]
    assert not [fault for each in results for fault in faults("result", each)]


@pytest.mark.skipif(not shutil.which("valgrind"), reason="Valgrind is not installed")
def test_the_result_of_a_live_program_is_valid():
    found = result(workload=cipherline.Program(["true"], keep_arguments=True))
    assert found["host"]["command"]
    assert not faults("result", found)


def test_a_wrong_result_is_invalid():
    good = result()
    for spoil in (
        lambda it: it.pop("ipc"),
        lambda it: it.update(instructions="many"),
        lambda it: it["traffic"]["data"].update(reads=-1),
        lambda it: it["warnings"].append({"code": "no-message"}),
    ):
        spoil(bad := copy.deepcopy(good))
        assert not Draft202012Validator(schema("result")).is_valid(bad)


@pytest.mark.parametrize(
    ("kind", "glob"),
    [
        ("scheme", "crates/engine/**/*.toml"),
        ("scheme", "python/cipherline/_reproduce/comparison/schemes/*.toml"),
        ("system", "crates/sim/systems/*.toml"),
        ("study", "examples/studies/*.toml"),
    ],
)
def test_our_own_files_are_valid(kind, glob):
    paths = [path for path in ROOT.glob(glob) if path.name != "Cargo.toml"]
    assert paths
    for path in paths:
        assert not faults(kind, tomllib.loads(path.read_text())), path


STUDY = 'workloads = ["gups"]\nschemes = ["xts"]\n'


@pytest.mark.parametrize(
    ("kind", "good", "bad"),
    [
        ("scheme", 'tree.updates = "eager"', 'tree.updates = "keen"'),
        ("scheme", 'tree.updates = "eager"', 'tree.update = "eager"'),
        ("scheme", "cipher.key_bits = 256", 'llc.size = "2MiB"'),
        ("system", 'llc.size = "2MiB"', 'llc.size = ["2MiB"]'),
        ("system", 'l2.prefetchers = "stride+next-line"', 'l2.prefetchers = "stride+guess"'),
        ("system", "run.repeat = true", 'scheme.encryption = "xts"'),
        ("study", STUDY, 'workloads = ["gups"]'),
        ("study", STUDY + "seeds = [3]", STUDY + "seeds = 3"),
        ("study", STUDY + 'vary.run.mode = ["timed"]', STUDY + 'vary.run.mode = ["fast"]'),
        ("study", STUDY + "settings.run.warmup = 0", STUDY + "settings.run.warmup = [0]"),
    ],
)
def test_a_wrong_file_is_invalid(kind, good, bad):
    assert not faults(kind, tomllib.loads(good))
    assert faults(kind, tomllib.loads(bad))

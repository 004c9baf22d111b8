"""`attack` and `faults`, and the statistics behind them."""

import csv
from pathlib import Path

import numpy as np
import pytest

import cipherline
from cipherline._randomness import p_values


def test_the_matrix_has_every_scheme(command):
    names = [
        line.split()[0] for line in command.output("attack", "--trials=2").splitlines() if line
    ]
    assert {scheme["name"] for scheme in cipherline.list("schemes")} <= set(names)


def test_the_manual_shows_a_share_exactly_where_nothing_is_promised():
    page = (Path(__file__).parent.parent / "docs/threat-model.md").read_text()
    table = page.partition("<!-- matrix -->")[2].partition("<!-- end -->")[0]
    rows = [line.strip("| ").split(" | ") for line in table.splitlines() if line.startswith("| `")]
    assert rows
    for scheme, *cells in rows:
        attacks = cipherline.attack(scheme.strip("`"), trials=1)["schemes"][0]["attacks"]
        assert [cell.endswith("%") for cell in cells] == [not row["promised"] for row in attacks]


def test_a_campaign_repeats_under_its_seed(command):
    first, again, other = (
        command.json("attack", "--scheme=xts-mac", "--trials=50", f"--seed={seed}")["schemes"][0]
        for seed in (5, 5, 6)
    )
    assert first == again
    assert first["attacks"] != other["attacks"]
    assert all(sum(row["outcomes"].values()) == 50 for row in first["attacks"])


def test_a_users_scheme_with_a_broken_promise_fails(command):
    Path("mine.toml").write_text('extends = "sgx1"\n[monolithic]\nbits = 2\n')
    done = command("attack", "--scheme=mine.toml", "--trials=20")
    assert done.returncode == 1
    assert "mine.toml under honest" in done.stderr


def test_weaknesses_are_listed(command):
    assert "predict-hardened" in command.output("attack", "--weaknesses", "--trials=1")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["attack", "--trials=0"], "trials"),
        (["attack", "--seed=x"], "seed"),
        (["attack", "--scheme=sgx"], "sgx1"),
        (["faults", "--scheme=xts", "--trials=1", "--workload=bsf"], "bfs"),
        (["vectors", "--scheme=sgx1", "--size=100"], "4KiB"),
    ],
)
def test_bad_input_is_refused(command, arguments, cause):
    assert cause in command.refusal(*arguments)


def test_faults_prints_its_three_parts(command):
    text = command.output(
        "faults", "--scheme=counter-light", "--trials=5", "--workload=gups:size=1MiB"
    )
    assert all(part in text for part in ("multi-chip", "told apart", "longest_run"))


def test_small_integers_have_low_entropy_and_wrong_plaintext_has_not():
    document = cipherline.faults("counter-light", trials=1, workloads="gups:size=16MiB,updates=20K")
    assert document["entropy"][0]["told_apart"]["share"] > 0.99


def test_pads_look_random_unless_they_repeat():
    def failures(scheme, stream):
        rows = cipherline.faults(scheme, trials=1)["randomness"]
        return sum(row["p_value"] < 1e-4 for row in rows if row["stream"] == stream)

    assert failures("sgx1", "addresses") == failures("sgx1", "rewrites") == 0
    assert failures("xts", "rewrites") >= 4
    assert failures("none", "addresses") == 8


def test_the_randomness_tests_give_nists_values_for_e(reference):
    folder = reference / "vectors/sp800-22"
    digits = "".join((folder / "data.e").read_text().split())[:1_000_000]
    with open(folder / "expected-p-values.csv") as table:
        expected = {row["test"]: float(row["p_value"]) for row in csv.DictReader(table)}
    ours = p_values(np.array([*map(int, digits)]))
    assert len(ours) == 8
    assert ours == pytest.approx({test: expected[test] for test in ours}, abs=2e-6)

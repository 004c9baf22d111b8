"""A miniature of every experiment, diagnostic and figure, and the command around them."""

import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import cipherline
from cipherline._cli import main
from cipherline._program import Program
from cipherline._reproduce import driver, real_programs
from cipherline._reproduce.comparison import experiments as comparison
from cipherline._reproduce.comparison.ranking import attacks_that_succeed, whole_check_ns
from cipherline._reproduce.design import Experiment, Form
from cipherline._reproduce.parts import PARTS
from cipherline._reproduce.verdicts import VERDICTS

DOCS = Path(__file__).parent.parent / "docs"
EXACT = ["suh-space", "pcpt-collisions", "cl-chase", "cl-chipkill"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("reproduction")


@pytest.fixture(scope="module")
def scorecard(folder):
    return driver.run_parts(PARTS, Form.MINIATURE, folder, {}, False, None, False, False)


@pytest.fixture
def miniature(monkeypatch):
    """Makes either form of the command a miniature."""
    run_parts = driver.run_parts
    monkeypatch.setattr(
        driver, "run_parts", lambda parts, _, *rest: run_parts(parts, Form.MINIATURE, *rest)
    )


def test_every_claim_has_figures_and_their_weakest_verdict(scorecard):
    claims = scorecard["claims"]
    assert len({claim["id"] for claim in claims}) == len(claims)
    assert sum(not claim["is_added"] for claim in claims) == 42
    for claim in claims:
        verdicts = [figure["verdict"] for figure in claim["figures"]]
        assert claim["verdict"] == max(verdicts, key=VERDICTS.index)
        is_off = bool(claim["cause"] or claim["unexplained"])
        assert is_off == (claim["verdict"] != "agrees")


def test_the_exact_claims_agree_at_any_scale(scorecard):
    verdicts = {claim["id"]: claim["verdict"] for claim in scorecard["claims"]}
    assert [verdicts[name] for name in EXACT] == ["agrees"] * 4


def test_the_folder_has_the_scorecard_and_the_figures(scorecard, folder):
    assert json.loads((folder / "scorecard.json").read_text()) == scorecard
    assert "Only indicative" in (folder / "scorecard.md").read_text()
    unscored = {
        "rmcc-2022": ["03", "04", "12", "16"],
        "pcpt-2021": ["10", "11"],
        "counter-light-2024": ["22", "23b"],
    }
    for paper, numbers in unscored.items():
        for number in numbers:
            figure = folder / "figures" / paper / "quick" / f"figure-{number}.png"
            assert figure.read_bytes().startswith(b"\x89PNG")
    assert "heaviest" in (folder / "figures/pcpt-2021/quick/figure-09.csv").read_text()
    assert (folder / "figures/comparison-quick.pdf").exists()


def test_the_manual_scores_the_same_claims(scorecard):
    listed = re.findall(
        r"^\| `([a-z0-9-]+)`(?: \+)?: ", (DOCS / "validation.md").read_text(), re.MULTILINE
    )
    assert listed == [claim["id"] for claim in scorecard["claims"]]


def test_the_readme_counts_the_manuals_verdicts():
    claims = json.loads((DOCS / "scorecard.json").read_text())["claims"]
    verdicts = [claim["verdict"] for claim in claims if not claim["is_added"]]
    sentence = (
        "{} agree with our runs, {} go in the same direction, {} are unresolved and {} disagree"
    )
    readme = " ".join((DOCS.parent / "README.md").read_text().split())
    assert sentence.format(*map(verdicts.count, VERDICTS)) in readme


def test_all_schemes_are_compared_with_one_size_of_cache(scorecard):
    rows = {row["scheme"]: row for row in scorecard["comparison"]["schemes"]}
    left_out = {entry["name"] for entry in cipherline.list("schemes")} - rows.keys()
    assert left_out == {"none", "trusted-counters", "toleo", "secddr", "secddr-ctr"}
    for row in rows.values():
        assert row["on_chip_bytes"] < 64 or row["on_chip_bytes"] >= 2**17
    # PCPT's cache of compression bits stands beside the tree's, and takes nothing from it.
    assert rows["pcpt"]["on_chip_bytes"] - rows["pt"]["on_chip_bytes"] == 2**16
    chosen = rows[scorecard["comparison"]["chosen"]]
    assert chosen["promises_all_on_access"]
    lodgers = {name for name, row in rows.items() if row["llc_bytes"]}
    assert lodgers == {"chtree", "chtree-cbc", "morphable-llc"}
    assert chosen["scheme"] not in lodgers
    assert rows["lhash"]["slowdown"]["all"] > rows["lhash"]["slowdown_without_checks"]["all"]


def test_a_scheme_is_listed_with_its_own_warnings(scorecard):
    rows = {row["scheme"]: row for row in scorecard["comparison"]["schemes"]}
    assert not {"unused-setting", "unanalysed-combiner"} & {*rows["sc64"]["warnings"]}
    assert "unanalysed-combiner" in rows["counter-light"]["warnings"]


def test_schemes_are_compared_in_both_sizes_of_page(scorecard, folder):
    records = (json.loads(path.read_text()) for path in folder.glob("runs/*.json"))
    used = [record["result"]["settings"] for record in records if "result" in record]
    compared = [settings for settings in used if settings["core.count"] == 5]
    assert {settings["paging.page_size"] for settings in compared} == {"4KiB", "2MiB"}
    rows = scorecard["comparison"]["schemes"]
    assert any(row["slowdown"] != row["slowdown_in_huge_pages"] for row in rows)


def test_a_check_costs_the_same_however_little_of_the_footprint_a_window_reaches():
    settings = {"llc.size": "1MiB", "log_hash.check_period": 0, "log_hash.check_at_end": True}
    part, whole = (
        cipherline.run(
            "stream:size=12MiB", scheme="lhash", settings=settings, warmup=0, instructions=length
        )
        for length in ("900K", "all")
    )
    assert part["final_check_ns"] < 0.3 * whole["final_check_ns"]
    assert whole_check_ns(part, 12 << 20) == pytest.approx(whole["final_check_ns"], rel=0.1)


def test_the_choice_and_the_report_share_no_workload():
    halves = [
        {workload.program for workload in comparison.WORKLOADS if workload.suite == half}
        for half in (comparison.CHOOSE, comparison.REPORT)
    ]
    assert all(halves)
    assert not set.intersection(*halves)


def test_the_shipped_combination_withstands_every_attack():
    assert attacks_that_succeed(comparison.SHIPPED, 50) == []


@pytest.mark.parametrize(
    ("scheme", "failures"),
    [
        ("rmcc", {"pad-recovery", "forge"}),
        ("pcpt", {"replayable-copies"}),
        ("lhash-otp", {"spoof"}),
    ],
)
def test_a_weak_or_late_scheme_cannot_be_chosen(scheme, failures):
    assert failures <= {*attacks_that_succeed(scheme, 20)}


def test_the_command_resumes_and_prints_one_paper(scorecard, folder, miniature, capsys, tmp_path):
    shutil.copytree(folder / "runs", tmp_path / "runs")
    assert main(["reproduce", "Shi", "--quick", "--out", str(tmp_path), "--json"]) == 0
    printed, said = capsys.readouterr()
    shis = [claim for claim in scorecard["claims"] if claim["paper"] == "shi-2005"]
    assert json.loads(printed)["claims"] == shis
    assert "[1/" not in said
    assert "Only indicative" in said


def test_the_terminal_shows_every_verdict(scorecard, capsys):
    from cipherline._cli.reproduce import print_scorecard

    print_scorecard(scorecard)
    printed = capsys.readouterr().out
    for claim in scorecard["claims"]:
        assert re.search(rf"^{claim['id']}( \+)?: .* {claim['verdict']}$", printed, re.MULTILINE)


def test_bad_choices_are_refused_before_anything_runs(command):
    assert "choose from suh-2003" in command.refusal("reproduce", "suh-2004")
    Path("taken").touch()
    assert "it is a file" in command.refusal("reproduce", "--quick", "--out", "taken")
    said = command.refusal("reproduce", "counter-light", env={"PATH": ""})
    assert "apt install cadical" in said
    assert "--quick" in said


@pytest.mark.skipif(not shutil.which("valgrind"), reason="Valgrind is not installed")
def test_a_traced_program_is_scored_in_the_full_form(tmp_path, monkeypatch):
    def sort(job):
        lines = job.write("lines.txt", (f"{n * 7919 % 20_011}" for n in range(20_000)))
        return Program(["sort", str(lines), "-o", "/dev/null"], length=job.length)

    recipe = real_programs.Recipe(sort, "sort", "apt", "coreutils")
    monkeypatch.setitem(real_programs.RECIPES, "sort", recipe)
    real_programs.record_missing(["sort"], tmp_path / "traces", 1, "1M", None, progress=False)
    assert cipherline.inspect(tmp_path / "traces/sort.clt")["instructions"] == 1_000_000

    paper = next(paper for paper in driver.PAPERS if paper.name == "shi-2005")
    built_in = replace(paper.design.workloads[0], mib=0.5, warmup=0.2, window=0.1)
    workloads = [built_in, replace(built_in, program="sort", mib=None)]
    experiments = {"256K": Experiment(["ctr", "ctr-oracle"])}
    design = replace(paper.design, workloads=workloads, experiments=experiments)
    claims = [claim for claim in paper.claims if claim.id == "shi-oracle"]
    small = replace(paper, design=design, claims=claims, plots=lambda _: [])
    monkeypatch.setattr(driver, "PAPERS", [small])
    document = cipherline.reproduce("shi-2005", out=tmp_path)
    assert not document["indicative"]
    lost = document["claims"][0]["figures"][0]
    assert 0 < lost["interval"][0] < lost["ours"] < lost["interval"][1]
    assert "sort" in document["papers"][0]["traits"][0]["ours"]


def test_every_recipe_is_used_and_makes_its_input(tmp_path):
    designs = [paper.design for paper in driver.PAPERS]
    traced = {w.program for design in designs for w in design.workloads if w.is_traced}
    assert traced == real_programs.RECIPES.keys()
    for recipe in real_programs.RECIPES.values():
        if recipe.installer == real_programs.GAP:
            continue
        program = recipe.prepare(real_programs.Job(tmp_path, 0.0005, "1M"))
        assert recipe.need in " ".join(program.command)

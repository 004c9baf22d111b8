"""Frames, and the figures and tables that are made from them."""

import io
import re
import shutil
import subprocess
from pathlib import Path
from statistics import geometric_mean

import nbclient
import nbformat
import pandas
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.text import Text

import cipherline
from cipherline._paper.rows import findings_in
from cipherline._report.style import looks_of
from cipherline._report.view import View
from cipherline._report.writing import charts_of
from cipherline._study.findings import read_findings

GUPS, CHASE, SIZE = "gups:size=8MiB,updates=1G", "chase:size=8MiB", "metadata_cache.size"
SHORT = {"run.warmup": 0, "run.instructions": "6K"}
AWKWARD = r"""[50%] a_b & $c^2$ #1 ~{x} \input{y} <-- |"`*"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    schemes = ["xts", {"name": AWKWARD, "extends": "sc64", "tree": {"root_size": "4KiB"}}]
    study = {"workloads": [GUPS, CHASE], "schemes": schemes, "settings": SHORT}
    cipherline.sweep(study | {"vary": {SIZE: ["128KiB", "1MiB", "32KiB"]}}, folder)
    return folder


@pytest.fixture(scope="module")
def frame(folder):
    return cipherline.load(folder)


def compiles(folder, body):
    if not shutil.which("pdflatex"):
        pytest.skip("LaTeX is not installed")
    start = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (folder / "paper.tex").write_text(f"{start}\n{body}\n\\end{{document}}")
    latex = ["pdflatex", "-halt-on-error", "-no-shell-escape", "paper.tex"]
    done = subprocess.run(latex, cwd=folder, capture_output=True, stdin=subprocess.DEVNULL)
    return done.returncode == 0


def words_in(figure):
    return {text.get_text() for text in figure.findobj(Text)}


def test_a_frame_is_tidy(frame):
    assert [*frame.sort_values(SIZE)[SIZE].unique()] == ["32KiB", "128KiB", "1MiB"]
    assert (frame[f"settings.{SIZE}"] == "1MiB").sum() == 6
    assert [*frame["slowdown"]] == [*(frame["normalized_time"] - 1)]
    # Each step of the chase is three instructions, and misses.
    assert [*frame[frame["workload"] == CHASE]["mpki"]] == pytest.approx([1000 / 3] * 9, rel=0.01)
    assert all(isinstance(cores, list) for cores in frame["cores"])
    assert "&lt;-- |" in frame._repr_html_()


def test_a_dict_is_a_scheme_file(tmp_path):
    (path := tmp_path / "own.toml").write_text('extends = "sc64"\n[tree]\nupdates = "eager"')
    own = {"extends": "sc64", "tree": {"updates": "eager"}}
    result = cipherline.run(GUPS, own, settings=SHORT)
    assert result.scheme.name == "sc64 (tree.updates=eager)"
    assert result.traffic.tree.reads == result["traffic"]["tree"]["reads"] > 0
    assert result.settings == cipherline.run(GUPS, path, settings=SHORT).settings
    frame = cipherline.compare(GUPS, [own, path], baseline={"extends": "xts"}, settings=SHORT)
    assert frame["ipc"][2] == frame["ipc"][3] == result.ipc
    assert [*frame["slowdown"]] == [*(frame["time_over_baseline"] - 1)]
    assert cipherline.SecureMemory(own).read(0, 1) == b"\0"
    assert cipherline.attack(own, trials=1)["schemes"][0]["scheme"] == result.scheme.name
    for wrong, cause in [({"llc": {"size": "1MiB"}}, "system file"), ({"tre": 1}, "tre")]:
        with pytest.raises(cipherline.InputError, match=cause):
            cipherline.show(own | wrong)


@pytest.mark.parametrize("source", ["frame", "results.csv", "results.parquet"])
def test_a_frame_gives_the_figures_of_its_report(folder, frame, source):
    def numbers(findings):
        return {chart.name: chart.rows for chart in charts_of(View(findings, {}))}

    if source.endswith("csv"):
        frame = pandas.read_csv(folder / source)
    elif source.endswith("parquet"):
        frame = pandas.read_parquet(folder / source)
    assert numbers(findings_in(frame, [], None)) == numbers(read_findings(folder / "study.json"))


def test_a_figure_takes_the_users_labels_order_and_colours(frame):
    rows = frame[(frame["workload"] == GUPS) & (frame["scheme"] != "none")]
    looks = {"labels": {"xts": "$X$", AWKWARD: "Ours"}, "colors": {"xts": "#123456"}}
    figure = cipherline.figure(rows, order=[AWKWARD], xlabel="Cost", at={SIZE: "32KiB"}, **looks)
    [axes] = figure.axes
    assert (figure.get_figwidth(), axes.get_xlabel()) == (pytest.approx(3.33), "Cost")
    assert [label.get_text() for label in axes.get_yticklabels()] == ["Ours", "$X$"]
    slowdowns = 100 * rows[rows[SIZE] == "32KiB"]["slowdown"][::-1]
    assert [bar.get_width() for bar in axes.patches] == pytest.approx([*slowdowns])
    assert to_hex(axes.patches[1].get_facecolor()) == "#123456"
    assert f"At {SIZE} = 32KiB." in words_in(figure)
    figure.savefig(pdf := io.BytesIO(), format="pdf")
    assert b"/Type3" not in pdf.getvalue()


def test_every_figure_goes_into_the_users_axes(frame):
    names = [chart.name for chart in charts_of(View(findings_in(frame, [], None), {}))]
    assert {"slowdown", "critical-path", "traffic-by-workload", "pareto"} <= {*names}
    grid = Figure(figsize=(4 * len(names), 3)).subplots(1, len(names))
    figure = cipherline.figure(frame, names, ax=grid, labels={AWKWARD: r"$\no{$"})
    assert figure is grid[0].figure
    assert all(axes.has_data() or axes.child_axes for axes in grid)
    figure.draw_without_rendering()


def test_joined_comparisons_are_told_apart_by_their_settings():
    def one(latency):
        return cipherline.compare(CHASE, "xts", settings=SHORT | {"cipher.aes_latency": latency})

    joined = pandas.concat([one("10ns"), one("40ns")])
    [curve] = cipherline.figure(joined, "sensitivity-cipher.aes_latency").axes[0].lines
    assert [*curve.get_ydata()] == pytest.approx([*100 * joined["slowdown"].iloc[[1, 3]]])


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda it: cipherline.figure(it, "speed"), "only slowdown, "),
        (lambda it: cipherline.figure(it[["scheme", "slowdown"]]), "no column workload"),
        (lambda it: cipherline.figure(it.drop(columns="limited_by").head(0)), "no rows"),
        (lambda it: cipherline.figure(it, order=["sgx1"]), "sgx1 is no scheme"),
        (lambda it: cipherline.figure(it, colors={"xts": "reddish"}), "no colour"),
        (lambda it: cipherline.figure(it, labels={"xts": "none"}), "the same one"),
        (lambda it: cipherline.figure(it, width=0.5), "width"),
        (lambda it: cipherline.table(it, "mpk"), 'did you mean "mpki"'),
        (lambda it: cipherline.table(it, rows="ipc"), "go under `values`"),
        (lambda it: cipherline.table(it, label="a}b"), "label"),
    ],
)
def test_what_cannot_be_drawn_is_refused(frame, call, cause):
    with pytest.raises(cipherline.InputError, match=cause):
        call(frame)


def test_curves_differ_in_grey():
    names = [scheme["name"] for scheme in cipherline.list("schemes")]
    for first in range(0, len(names), 5):
        looks = looks_of(names[first : first + 10]).values()
        assert len({(it.line["marker"], str(it.line["linestyle"])) for it in looks}) == len(looks)


def test_a_table_has_the_frames_numbers_and_compiles(frame, tmp_path):
    table = cipherline.table(frame, digits=2, caption=AWKWARD, label="tab:x")
    times = frame[(frame["scheme"] == "xts") & (frame[SIZE] == "1MiB")]["normalized_time"]
    cells = (f"{100 * (time - 1):.2f}" for time in (*times, geometric_mean(times)))
    assert f"xts & 1MiB & {' & '.join(cells)} \\\\" in table
    others = [
        cipherline.table(frame, ["slowdown", "mpki", "limited_by", "warnings"]),
        cipherline.table(frame, "ipc", columns=SIZE, baseline="xts", labels={SIZE: AWKWARD}),
        cipherline.table(frame, ["ipc", "slowdown"], rows="workload", columns="scheme"),
    ]
    assert compiles(tmp_path, "\n".join([table, *others]))
    assert not compiles(tmp_path, table.replace(r"\_", "_"))


def test_a_table_gives_no_mean_of_some_workloads(frame):
    some = frame[(frame["scheme"] != "xts") | (frame["workload"] == GUPS)]
    assert re.search(r"xts & 1MiB & [\d.]+ & -- & -- ", cipherline.table(some))


def test_the_critical_path_adds_to_the_fetch_and_takes_nothing_from_it():
    """With a fixed latency and one miss at a time, protection cannot change the fetch."""
    memory = {
        "dram.device": "bus",
        "dram.bus_clock": "100GHz",
        "tlb.walks": False,
        "l2.prefetchers": "none",
    }
    frame = cipherline.compare(CHASE, "xts,sc64,sgx1,otp", settings=SHORT | memory)
    parts = frame[[f"critical_path_ns.{it}" for it in ("dram", "metadata", "cipher", "queueing")]]
    assert [*parts.sum(axis=1)] == pytest.approx([*frame["miss_latency_ns.mean"]])
    assert (parts >= 0.995 * parts.iloc[0]).all(axis=None)
    assert parts.iloc[1, 0] == pytest.approx(parts.iloc[0, 0], rel=0.001)
    assert parts.iloc[2, 1] > 0


def test_the_example_notebook_runs(tmp_path):
    notebook = nbformat.read(Path(__file__).parent.parent / "examples/paper.ipynb", 4)
    shown = []

    class Client(nbclient.NotebookClient):
        def process_message(self, message, *rest):
            shown.append(message["content"].get("data", {}).get("text/html", ""))
            return super().process_message(message, *rest)

    Client(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    assert any("<progress" in html for html in shown)
    assert sum("<table" in html for html in shown) == 3
    assert notebook.cells[-1].outputs[-1]["data"]["text/plain"] == "True"
    assert (tmp_path / "figure.pdf").read_bytes().startswith(b"%PDF")
    assert compiles(tmp_path, (tmp_path / "table.tex").read_text())

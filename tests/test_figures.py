"""Figures that exist, are possible, and do not follow the accidents of a window."""

import random
import re
import resource
from pathlib import Path

import pytest

import cipherline
from cipherline._report.canvas import distinct, fitted

GUPS = "gups:size=16MiB,updates=1G"


def test_a_trace_with_its_own_clock_has_no_slowdown(command):
    Path("t.trace").write_text("".join(f"0x{i * 8256:x} READ {i * 400}\n" for i in range(200)))
    none, sgx1 = command.json("compare", "t.trace", "--schemes", "sgx1")
    assert sgx1["miss_latency_ns"]["mean"] > none["miss_latency_ns"]["mean"]
    assert (none["normalized_time"], sgx1["normalized_time"]) == (None, None)
    table = command.output("compare", "t.trace", "--schemes", "sgx1")
    assert re.search(r"^scheme +miss ns", table, re.MULTILINE)
    assert "+0.0%" not in table


@pytest.mark.parametrize("system", ["default", "ddr4-reference"])
def test_queued_writes_take_time_to_drain(tmp_path, system):
    (trace := tmp_path / "t.trace").write_text("".join(f"0x{i * 64:x} W\n" for i in range(24)))
    assert 0 < cipherline.run(trace, system=system).dram["utilisation"] <= 1


@pytest.mark.parametrize("period", ["1000", "12K"])
def test_short_sampling_periods_give_the_right_figure(period):
    def slowdown(period):
        settings = {"sampling.period": period, "run.warmup": 0}
        frame = cipherline.compare(GUPS, "sgx1", instructions="120K", settings=settings)
        return frame["normalized_time"][1]

    assert slowdown(period) == pytest.approx(slowdown("0"), rel=0.05)


@pytest.mark.parametrize("sampling", ["0", "20K"])
def test_the_log_hashs_checks_cost_the_same_in_any_window(sampling):
    """Each check reads what is not cached, so a period's accesses bear that many lines."""
    period, lines = 20_000, (1 << 20) // 64
    settings = {"l2.size": 0, "llc.size": "64KiB", "log_hash.check_period": period}
    settings["sampling.period"] = sampling
    paces = []
    for length in ("40K", "130K", "250K"):
        options = {"settings": settings, "warmup": "50K", "instructions": length}
        result = cipherline.run("gups:size=1MiB,updates=1G", "lhash", **options)
        data = result.traffic["data"]
        expected = (data["reads"] + data["writes"]) / period * (lines - 1024)
        assert result.scheme["stats"]["lines_checked"] == pytest.approx(expected, rel=0.03)
        paces.append(result.ipc)
    assert max(paces) < 1.05 * min(paces)


def test_the_log_hashs_default_cost_does_not_follow_the_window():
    options = {"warmup": "2M", "settings": {"l2.size": 0, "llc.size": "256KiB"}}
    short, long = (
        cipherline.run(GUPS, "lhash", instructions=n, **options) for n in ("20K", "200K")
    )
    assert short.ipc == pytest.approx(long.ipc, rel=0.1)


def test_a_shortened_label_shows_no_number_that_is_not_in_it():
    rng, number = random.Random(5), re.compile(r"\d+(?:\.\d+)?(?:KiB|MiB|ns)?")
    for _ in range(60):
        sizes = [f"{rng.randrange(1, 1 << 20)}{rng.choice(['KiB', 'MiB', '.5ns'])}" for _ in "ab"]
        names = [f"gups:size={sizes[0]},updates={count},x={sizes[1]}" for count in (1000, 2000)]
        width = rng.uniform(0.2, 2)
        short = distinct([fitted(name, width) for name in names])
        assert short[0] != short[1]
        for name, shown in zip(names, short, strict=True):
            assert set(number.findall(shown)) <= set(number.findall(name)), shown


@pytest.mark.parametrize(
    "words",
    [
        "gups:size=4MiB,updates=1K --set llc.size=4GiB",
        "wide.trace --scheme lhash --mode lifetime",
    ],
)
def test_a_run_that_does_not_fit_in_memory_is_refused(command, words):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (250 << 20, 250 << 20))

    Path("wide.trace").write_text(
        "".join(f"0 {i << 12}\n" for i in range(2_000_000 * ("wide" in words)))
    )
    done = command("run", *words.split(), preexec_fn=limit)
    assert done.returncode in (1, 2)
    assert re.fullmatch(r"cipherline: .* \d+ MiB.*\n", done.stderr)


def test_python_issues_a_results_warnings(trace):
    for call in (cipherline.run, cipherline.compare, cipherline.explain):
        with pytest.warns(cipherline.ResultWarning, match="ended before") as caught:
            call(trace, "xts", instructions="1M")
        assert "short-workload" in {warning.message.code for warning in caught}
        assert {warning.filename for warning in caught} == {__file__}

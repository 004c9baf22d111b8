import math
import random

import pytest

import cipherline
from cipherline._statistics import mean_interval, ratio_interval, student_t


# From any table of Student's distribution.
@pytest.mark.parametrize(
    ("freedom", "critical"),
    [(1, 12.706), (2, 4.303), (3, 3.182), (4, 2.776), (9, 2.262), (30, 2.042), (1000, 1.962)],
)
def test_critical_values_match_the_table(freedom, critical):
    assert student_t(freedom) == pytest.approx(critical, abs=5e-4)


def test_intervals_hold_the_true_value_95_times_in_100():
    rng, trials, held = random.Random(1), 2000, [0, 0]
    for _ in range(trials):
        baseline = [rng.uniform(50, 150) for _ in range(20)]
        times = [1.3 * time + rng.gauss(0, 5) for time in baseline]
        held[0] += abs(sum(times) / sum(baseline) - 1.3) <= ratio_interval(times, baseline)
        seeds = [rng.gauss(2, 1) for _ in range(3)]
        held[1] += abs(sum(seeds) / 3 - 2) <= mean_interval(seeds)
    spread = 3 * math.sqrt(0.95 * 0.05 / trials)
    assert [count / trials for count in held] == pytest.approx([0.95, 0.95], abs=spread)


def test_phases_cancel_between_paired_periods():
    assert ratio_interval([2, 200, 20], [1, 100, 10]) == 0
    assert ratio_interval([2], [1]) is None
    assert ratio_interval([2, 4, 6], [1, 2]) is None


def test_a_sampled_comparison_gives_an_interval(command):
    options = "gups:size=4MiB", "--schemes", "xts", "--instructions", "200K"
    options += "--set", "sampling.period=20K"
    none, xts = command.json("compare", *options)
    periods = xts["sampling"]["period_ns"], none["sampling"]["period_ns"]
    assert xts["normalized_time_ci95"] == ratio_interval(*periods) > 0
    unsampled = cipherline.compare("gups:size=4MiB", "xts", instructions="10K")
    assert unsampled["normalized_time_ci95"].isna().all()

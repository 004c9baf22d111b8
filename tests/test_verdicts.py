"""The rules that judge a claim, at their edges."""

import math

import pytest

from cipherline._reproduce import verdicts
from cipherline._reproduce.diagnosis import Cause, explanation
from cipherline._reproduce.runs import values_of
from cipherline._reproduce.verdicts import AGREES, DISAGREES, SAME_DIRECTION, UNRESOLVED, Estimate


@pytest.mark.parametrize(
    ("rule", "paper", "ours", "verdict"),
    [
        (verdicts.share, 82, 77, AGREES),
        (verdicts.share, 82, 87.1, SAME_DIRECTION),
        (verdicts.share, 82, 0, DISAGREES),
        (verdicts.share_over, 70, 65, AGREES),
        (verdicts.share_over, 70, 100, AGREES),
        (verdicts.share_over, 70, 64.9, DISAGREES),
        (verdicts.size, 6, 4.01, AGREES),
        (verdicts.size, 6, 7.99, AGREES),
        (verdicts.size, 6, 3.99, SAME_DIRECTION),
        (verdicts.size, 6, 8.01, SAME_DIRECTION),
        (verdicts.size, 6, -0.1, DISAGREES),
        (verdicts.size, 6, 0.05, DISAGREES),
        (verdicts.size, (20, 30), 39, AGREES),
        (verdicts.size, (20, 30), 13, SAME_DIRECTION),
        (verdicts.size_under, 15, 19.9, AGREES),
        (verdicts.size_under, 15, 20.1, SAME_DIRECTION),
        (verdicts.size_under, 15, math.nan, DISAGREES),
    ],
)
def test_a_figure_is_judged_by_its_rule(rule, paper, ours, verdict):
    assert rule("figure", paper, Estimate(ours)).verdict == verdict


def test_an_exact_figure_matches_to_the_digits_given():
    assert verdicts.exact("", 33, Estimate(100 / 3), 0).verdict == AGREES
    assert verdicts.exact("", 6.25, Estimate(6.26), 2).verdict == DISAGREES


def test_only_always_allows_a_tie():
    assert verdicts.ordering("", Estimate(0)).verdict == DISAGREES
    assert verdicts.ordering_or_tie("", Estimate(0)).verdict == AGREES
    assert verdicts.ordering_or_tie("", Estimate(-0.01)).verdict == DISAGREES


def test_a_claim_takes_its_weakest_verdict():
    estimates = [Estimate(6), Estimate(20), Estimate(1, (-1, 3)), Estimate(-1)]
    figures = [verdicts.size("", 6, ours) for ours in estimates]
    assert [verdicts.weakest(figures[:count]) for count in (1, 2, 3, 4)] == [*verdicts.VERDICTS]


@pytest.mark.parametrize(
    ("margin", "verdict"), [(2, AGREES), (0.5, UNRESOLVED), (-0.5, UNRESOLVED), (-2, DISAGREES)]
)
def test_an_ordering_needs_an_interval_on_one_side(margin, verdict):
    assert verdicts.ordering("", Estimate(margin, (margin - 1, margin + 1))).verdict == verdict


def test_the_interval_is_students_over_the_seeds_and_skips_missing_workloads():
    offsets = {"a": -10, "b": 10, "c": math.nan}
    found = {(name, seed): seed + it for name, it in offsets.items() for seed in (1, 2, 3)}
    estimate = verdicts.mean(values_of(found))
    # The means 1, 2 and 3 have a deviation of 1, and t is 4.303 for two degrees of freedom.
    error = 4.303 / math.sqrt(3)
    assert estimate.value == 2
    assert estimate.interval == pytest.approx((2 - error, 2 + error), abs=0.01)
    assert verdicts.size("", 1, verdicts.mean(values_of({("a", 1): None}))).ours is None


def test_a_cause_counts_only_for_figures_that_it_brings_to_agree():
    def figures(gain, loss):
        return [verdicts.size("gain", 6, Estimate(gain)), verdicts.size("loss", 2, Estimate(loss))]

    cause = Cause("Misses overlap", "core.miss_registers", 1)
    assert explanation(figures(18, 9), [(cause, figures(7, 3))]) == (
        'Misses overlap. With core.miss_registers=1, "gain" goes from 18.0 to 7.0.',
        ["loss"],
    )
    assert explanation(figures(18, 2), [(cause, figures(9, 2))]) == (None, ["gain"])
    assert explanation(figures(6, 2), [(cause, figures(6, 2))]) == (None, [])

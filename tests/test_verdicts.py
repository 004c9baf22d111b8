"""The rules that judge a claim, at their edges."""

import math

import pandas
import pytest

from cipherline._reproduce import verdicts
from cipherline._reproduce.diagnosis import Cause, explanation
from cipherline._reproduce.verdicts import AGREES, DISAGREES, SAME_DIRECTION, Estimate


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
    assert verdicts.exact("", 33, 100 / 3, 0).verdict == AGREES
    assert verdicts.exact("", 6.25, 6.26, 2).verdict == DISAGREES


def test_only_always_allows_a_tie():
    assert verdicts.ordering("", Estimate(0)).verdict == DISAGREES
    assert verdicts.ordering_or_tie("", Estimate(0)).verdict == AGREES
    assert verdicts.ordering_or_tie("", Estimate(-0.01)).verdict == DISAGREES


def test_a_claim_takes_its_weakest_verdict():
    figures = [verdicts.size("", 6, Estimate(ours)) for ours in (6, 20, -1)]
    assert [verdicts.weakest(figures[:count]) for count in (1, 2, 3)] == [*verdicts.VERDICTS]


def test_the_interval_is_near_the_normal_one_and_skips_missing_workloads():
    values = pandas.Series([0.0, 2.0] * 50 + [math.nan])
    estimate = verdicts.mean(values)
    # A hundred values with a deviation of 1.
    assert estimate.value == 1
    assert estimate.interval == pytest.approx((1 - 0.196, 1 + 0.196), abs=0.03)
    assert verdicts.mean(values[:1]) == Estimate(0)
    assert verdicts.size("", 1, verdicts.mean(values[-1:])).ours is None


def test_a_cause_is_given_only_if_its_diagnostic_goes_half_way():
    def figures(gain, loss):
        return [verdicts.size("gain", 6, Estimate(gain)), verdicts.size("loss", 2, Estimate(loss))]

    cause = Cause("Misses overlap", "One at a time")
    assert explanation(figures(18, 9), [(cause, figures(12, 6))]) == (
        'Misses overlap. One at a time, "gain" goes from 18.0 to 12.0.'
        ' No diagnostic explains "loss".'
    )
    assert "overlap" not in explanation(figures(18, 2), [(cause, figures(30, 2))])
    assert explanation(figures(6, 2), [(cause, figures(6, 2))]) == ""


def test_the_choice_of_programs_is_a_cause_only_if_the_interval_holds_the_papers_value():
    def cause(*interval):
        return explanation([verdicts.size("gain", 6, Estimate(3, interval))], [])

    assert cause(1, 6.5).startswith('The choice of programs decides "gain"')
    assert cause(1, 5.5) == "No diagnostic explains it."


def test_a_long_list_of_moves_is_cut_short():
    before, after = (
        [verdicts.size(name, 6, Estimate(ours)) for name in "abcde"] for ours in (1, 6)
    )
    assert explanation(before, [(Cause("Why", "So"), after)]) == (
        'Why. So, "a" goes from 1.0 to 6.0; "b" goes from 1.0 to 6.0; 3 more move likewise.'
    )

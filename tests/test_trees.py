"""Counter trees against the Morphable authors' simulator. With -s, the differences are printed."""

import csv
import os
import subprocess
import sys

import pytest

import cipherline

PATTERNS = [
    *("random_rw", "stream", "sweep", "hot_set"),
    *("hot_line", "skewed", "leaf_churn", "set_conflict"),
]
# Without CIPHERLINE_ALL_TREES, rows with evictions, upper overflows and rebasing stand for all.
QUICK = {"random_rw": ("synergy", "vault"), "leaf_churn": ("sc64", "morphable")}
QUICK |= {"sweep": ("sc64", "vault", "morphable")}
ALL_ROWS = bool(os.environ.get("CIPHERLINE_ALL_TREES"))
COLD = {"run.warmup": 0, "counters.start": "fresh"}
# Here the peer clears half of a compressed leaf, or uses widths that the paper does not have.
OTHER_MORPHABLE = {"hot_line", "set_conflict", "skewed"}


def by_level(text):
    return [int(count) for count in text.split()]


def check_metadata(result, row):
    traffic, stats = result["traffic"], result["scheme"]["stats"]
    for direction, levels in (("reads", "fetches_by_level"), ("writes", "writes_by_level")):
        assert traffic["data"][direction] == int(row[f"data_{direction}"])
        ours = traffic["counter"][direction] + traffic["tree"][direction]
        theirs = int(row[f"metadata_{direction}"])
        print(f"{direction} {ours} / {theirs}", end="; ")
        assert ours == sum(stats[levels])
        assert ours == pytest.approx(theirs, rel=0.02)
        assert stats[levels] == pytest.approx(
            by_level(row[f"{direction}_by_level"]), abs=0.01 * theirs
        )


def check_overflows(result, row):
    # The peer never raises the root's counters.
    *ours, at_root = result["scheme"]["stats"]["overflows_by_level"]
    theirs, moved = by_level(row["overflows_by_level"]), result["traffic"]["overflow"]
    reads, writes = int(row["overflow_reads"]), int(row["overflow_writes"])
    print(f"overflows {ours} / {theirs}; their reads {moved['reads']} / {reads}", end="")
    is_morphable = row["scheme"] == "morphable"
    tolerance = 0.15 if is_morphable else 0.05
    if not (is_morphable and row["pattern"] == "set_conflict"):
        assert ours[1:] == pytest.approx(theirs[1:], rel=tolerance, abs=10)
    if is_morphable and row["pattern"] in OTHER_MORPHABLE:
        return
    # The peer counts a Morphable leaf by halves.
    assert is_morphable or ours[0] == theirs[0]
    if any(theirs[1:]):
        assert moved["reads"] == pytest.approx(reads, rel=tolerance, abs=256)
        assert is_morphable or at_root or moved["writes"] <= writes
    else:
        assert [moved["reads"], moved["writes"]] == pytest.approx([reads, writes], rel=0.02)


@pytest.mark.filterwarnings("ignore::cipherline.ResultWarning")
@pytest.mark.parametrize("pattern", PATTERNS if ALL_ROWS else QUICK)
def test_traffic_and_overflows_agree_with_morphcounters(reference, tmp_path, pattern):
    folder, trace = reference / "trees", tmp_path / "pattern.trace"
    trace.write_bytes(
        subprocess.check_output([sys.executable, folder / "tree_patterns.py", pattern])
    )
    rows = csv.DictReader((folder / "tree_reference.csv").read_text().splitlines())
    rows = [
        r for r in rows if r["pattern"] == pattern and (ALL_ROWS or r["scheme"] in QUICK[pattern])
    ]
    assert rows
    for row in rows:
        print(f"\n{pattern}, {row['scheme']}, {row['cache_kib']} KiB", end=": ")
        settings = COLD | {"metadata_cache.size": f"{row['cache_kib']}KiB"}
        system = folder / "morphcounters.toml"
        result = cipherline.run(trace, scheme=row["scheme"], system=system, settings=settings)
        check_metadata(result, row)
        check_overflows(result, row)

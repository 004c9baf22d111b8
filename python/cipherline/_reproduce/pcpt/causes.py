"""What PCPT's paper did otherwise than our experiments."""

from ..diagnosis import Cause

SERIAL = Cause(
    "The paper's baseline fetches some nodes in turn, and ours all at once (II-E, V-A)",
    "tree.serial_fetches",
    True,
    ("synergy",),
)

CAUSES = {claim: [SERIAL] for claim in ("pcpt-time", "pcpt-top5", "pcpt-latency")}

"""What RMCC's paper did otherwise than our experiments."""

from ..diagnosis import Cause

RANDOMISED = Cause(
    "The paper's lifetime runs start from counters that random writes have aged (V)",
    "counters.start",
    "aged",
)

CAUSES = {claim: [RANDOMISED] for claim in ("rmcc-budget", "rmcc-evicted")}

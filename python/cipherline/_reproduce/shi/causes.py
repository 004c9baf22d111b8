"""What Shi's paper did otherwise than our experiments."""

from ..diagnosis import Cause

FROM_THE_ROOTS = Cause(
    "The paper's numbers start at their roots, where ours have lived for long (5.1)",
    "counters.start",
    "fresh",
)

CAUSES = {claim: [FROM_THE_ROOTS] for claim in ("shi-rate", "shi-two-level")}

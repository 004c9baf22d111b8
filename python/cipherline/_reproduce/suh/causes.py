"""What Suh's paper did otherwise than our experiments."""

from ..diagnosis import Cause

METADATA_TLB = Cause(
    "Without a trusted kernel the paper protects virtual addresses, which takes a second TLB (5.2)",
    "protection.addresses",
    "virtual",
    ("otp", "cbc"),
)

CAUSES = {"suh-encryption": [METADATA_TLB]}

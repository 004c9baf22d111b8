"""The names of what can be reproduced."""

from .._native import InputError

COMPARISON = "comparison"
PAPERS = ("suh-2003", "shi-2005", "pcpt-2021", "rmcc-2022", "counter-light-2024", "morphable-2018")
PARTS = (*PAPERS, COMPARISON)


def part_named(written: object) -> str:
    name = str(written).strip().lower()
    for part in PARTS:
        if name in (part, part.rstrip("-0123456789")):
            return part
    raise InputError(f"unknown paper {written!r}; choose from {', '.join(PARTS)}")

"""Colours that colour-blind readers can tell apart, and the fixed look of each scheme."""

from __future__ import annotations

import zlib
from dataclasses import dataclass
from typing import TYPE_CHECKING

from .._choices import BASELINE

if TYPE_CHECKING:
    from collections.abc import Iterable

    from .._types import Document

INK, FAINT, RULE = "#222222", "#666666", "#E3E3E3"

# Paul Tol's muted colours. Schemes that are usually compared differ in colour, and those of one
# colour in marker and dashes. Add a preset at the end of a list, so that no other one changes.
PRESETS = {
    "#88CCEE": ["xts", "ctr-oracle", "cbc", "vault-pcpt"],
    "#44AA99": ["xts-mac", "pcpt", "otp", "predict"],
    "#332288": ["sgx1", "chtree", "ctr", "cpt"],
    "#CC6677": ["synergy", "lhash", "ctr-cached", "rmcc-hardened"],
    "#999933": ["bmt", "counter-light", "predict-two-level", "pt"],
    "#DDCC77": ["sc64", "chtree-cbc", "predict-context", "itesp-pcpt"],
    "#AA4499": ["vault", "lhash-otp", "counter-light-hardened"],
    "#117733": ["morphable", "predict-hardened", "pcpt-hardened"],
    "#882255": ["itesp", "rmcc", "sc64-vm"],
}
MARKERS = "os^DvP<X>*ph"
PRESET_VARIANTS = 4
DASHES = ["-", (0, (4, 1.5)), (0, (1, 1)), (0, (5, 1.2, 1, 1.2))]

# Okabe and Ito's colours, for the parts of a whole.
TRAFFIC = {
    "data": "#D0D0D0",
    "counter": "#E69F00",
    "tree": "#0072B2",
    "mac": "#56B4E9",
    "overflow": "#D55E00",
    "other": "#009E73",
}
FURTHER_TRAFFIC = ["#CC79A7", "#F0E442", "#000000"]
PATH = {"dram": "#56B4E9", "metadata": "#E69F00", "cipher": "#007A59", "queueing": "#BBBBBB"}


@dataclass(frozen=True)
class Look:
    colour: str
    variant: int

    @property
    def marker(self) -> Document:
        shape = MARKERS[self.variant % len(MARKERS)]
        return {"color": self.colour, "marker": shape, "mec": INK, "mew": 0.25}

    @property
    def line(self) -> Document:
        return {**self.marker, "linestyle": DASHES[self.variant % len(DASHES)]}


def looks_of(schemes: Iterable[str]) -> dict[str, Look]:
    """A scheme's colour follows from its name alone, so it is the same in every report."""
    known = {name: Look(c, n) for c, names in PRESETS.items() for n, name in enumerate(names)}
    known[BASELINE] = Look("#999999", 0)
    looks: dict[str, Look] = {}
    for name in sorted(schemes):
        variant, colour = divmod(zlib.crc32(name.encode()), len(PRESETS))
        variant = PRESET_VARIANTS + variant % (len(MARKERS) - PRESET_VARIANTS)
        look = known.get(name) or Look([*PRESETS][colour], variant)
        while look in looks.values():
            look = Look(look.colour, look.variant + 1)
        looks[name] = look
    return looks

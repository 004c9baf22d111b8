"""Colours that colour-blind readers can tell apart, and the look of each scheme."""

from __future__ import annotations

import colorsys
import math
import zlib
from dataclasses import dataclass
from typing import TYPE_CHECKING

from .._choices import BASELINE

if TYPE_CHECKING:
    from collections.abc import Iterable

    from .._types import Document

INK, FAINT, RULE = "#222222", "#666666", "#E3E3E3"

# Paul Tol's muted colours. Schemes that are usually compared prefer different ones; of those in one
# list, the first present gets it. Add a preset at the end of a list, so that no other one changes.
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
TIER_COLOURS = {"local": "#0072B2", "cxl": "#E69F00"}
DRAM_STEP = {"refresh": "#D55E00", "queue": "#BBBBBB", "bank": "#CC79A7"}
LIMITS = {
    "dram": "#0072B2",
    "cipher": "#009E73",
    "overflow": "#D55E00",
    "verification": "#E69F00",
    "link": "#CC79A7",
    "latency": "#D0D0D0",
}


# What tells those colours apart in grey print.
HATCHES = {
    "#E69F00": "//////",
    "#0072B2": "\\" * 6,
    "#D55E00": "xxxxxx",
    "#009E73": "......",
    "#CC79A7": "||||||",
    "#F0E442": "------",
    "#BBBBBB": "......",
}


def fill_of(colour: str, usual: str) -> Document:
    """For a part of a whole, which has the hatching of its `usual` colour."""
    ink = FAINT if usual == PATH["queueing"] else "white"
    return {"facecolor": colour, "hatch": HATCHES.get(usual), "edgecolor": ink, "linewidth": 0}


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
    """No two share a colour or a marker. Each has those that follow from its name, if free."""
    wishes = {name: _preferred(name) for name in schemes}
    looks: dict[str, Look] = {}
    for name in sorted(wishes, key=lambda name: (wishes[name].variant, name)):
        if all(look.colour != wishes[name].colour for look in looks.values()):
            looks[name] = wishes[name]
    for name in sorted(wishes.keys() - looks.keys()):
        looks[name] = Look(_free_colour({it.colour for it in looks.values()}), wishes[name].variant)
    # In grey, only markers and dashes tell curves apart.
    free = [*range(len(looks) + len(MARKERS))]
    for name, look in looks.items():
        variant = look.variant if look.variant in free else free[0]
        looks[name] = Look(look.colour, variant)
        free.remove(variant)
    return looks


def _preferred(name: str) -> Look:
    if name == BASELINE:
        return Look("#999999", 0)
    for colour, names in PRESETS.items():
        if name in names:
            return Look(colour, names.index(name))
    variant, place = divmod(zlib.crc32(name.encode()), len(PRESETS))
    return Look([*PRESETS][place], PRESET_VARIANTS + variant % (len(MARKERS) - PRESET_VARIANTS))


def _free_colour(taken: set[str]) -> str:
    """The one farthest from all that are taken: of the palette, or once that is used up, any."""
    hues = max(len(taken), 24)
    further = (
        colorsys.hls_to_rgb(hue / hues, lightness, saturation)
        for hue in range(hues)
        for lightness in (0.25, 0.42, 0.6, 0.78)
        for saturation in (0.35, 0.7)
    )
    free = [colour for colour in PRESETS if colour not in taken] or [
        "#" + bytes(round(255 * part) for part in parts).hex().upper() for parts in further
    ]
    others = [bytes.fromhex(colour[1:]) for colour in taken]
    return max(free, key=lambda it: min(math.dist(bytes.fromhex(it[1:]), one) for one in others))

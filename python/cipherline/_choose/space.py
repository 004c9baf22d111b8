"""The designs to choose from: named schemes with parts and sizes changed, fitted to the budgets."""

from __future__ import annotations

import contextlib
import itertools
import json
import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from .._campaigns import attack
from .._catalog import list_of
from .._choices import BASELINE, Draft, flatten, scheme_of, text, with_baseline
from .._native import InputError, bytes_in
from .._plugins.registry import Registry
from .._study.file import values_in
from .._study.identity import key_of
from .demand import require_known

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from .._choices import Choices
    from .._types import Document, Scheme, Settings
    from .demand import Demand

    Changes = dict[str, str]

# Every part of these slots is tried. Of the others, only those that a plug-in adds are.
SLOTS = (
    "scheme.counters",
    "scheme.pads",
    "scheme.predictor",
    "scheme.layout",
    "scheme.miss_predictor",
    "metadata_cache.replacement",
)
SIZES = {
    "tree.per_vm": ["false", "true"],
    "tree.root_size": ["64B", "4KiB", "32KiB"],
    "metadata_cache.in_llc": ["false", "true"],
    "split.minor_bits": ["6", "7"],
}
# What a design gives up for fewer ECC bits, the cheapest first.
ECC_SAVINGS: list[Changes] = [
    {},
    {"scheme.parity": "none"},
    {"scheme.parity": "none", "scheme.mac": "separate"},
]
# The part that takes what a design has left of its storage, with its setting and unit.
MAIN_CACHES = {
    "metadata_cache": ("metadata_cache.size", "B"),
    "pad_stamp_buffer": ("stamps.buffer_entries", ""),
}
SIDE_CACHES = {"place_cache": "tree.place_cache", "parity_cache": "parity_cache.size"}
# Whole sets of either main cache.
GRAINS = {"B": 512, "": 2048}
LINE_BYTES = 64
STEP_RATIO, STEP_COUNT = 4, 3


@dataclass(frozen=True)
class Design:
    """Two are equal if all their settings are."""

    key: str
    base: str = field(compare=False)
    """A named scheme, or a file's whole path."""
    parts: Changes = field(compare=False)
    """What the search has changed in it."""
    fitting: Changes = field(compare=False)
    """What the budgets have."""
    step: int = field(compare=False)
    """The storage on the chip that it was fitted to."""
    claims: Document = field(compare=False)

    @property
    def stem(self) -> str:
        return os.path.basename(self.base).removesuffix(".toml")

    @property
    def changes(self) -> Changes:
        return self.parts | self.fitting

    def __str__(self) -> str:
        return ", ".join([self.stem, *(f"{key}={value}" for key, value in self.parts.items())])

    def file(self, folder: str) -> bytes:
        """As a scheme file that will lie in `folder`."""
        base = os.path.relpath(self.base, folder) if os.path.isabs(self.base) else self.base
        values = {"description": str(self), "extends": base, **self.changes}
        lines = (f"{key} = {json.dumps(it, ensure_ascii=False)}\n" for key, it in values.items())
        return "".join(lines).encode()


class Space:
    def __init__(
        self,
        machine: Choices,
        demand: Demand,
        schemes: Scheme | Iterable[Scheme] | None,
        vary: Settings | None,
    ) -> None:
        self.machine, self.demand = machine, demand
        self.shown = json.loads(with_baseline(["xts"], machine)[0].simulation().show())
        if self.shown["settings"]["run.mode"] != "timed":
            raise InputError("designs are ranked by time, which lifetime mode does not measure")
        alone = attack(BASELINE, trials=1, plugins=machine.registry)["schemes"][0]
        self.engine_keys = set(alone["settings"])
        """The settings that a scheme has without a machine."""
        listed = {it["name"]: it for it in list_of("schemes", plugins=machine.registry)}
        trustable = {name for it in listed.values() for name in it.get("trusts", [])}
        require_known("trust", demand.trust, sorted({"processor", "cxl-device", *trustable}))
        self._pinned = {key.strip().lower() for key, _ in machine.changes}
        self._shown: dict[str, Document | None] = {}
        self._takes_weak = schemes is not None
        self.bases = [*listed] if schemes is None else self._named(schemes, listed)
        self.axes = self._usual_axes() if vary is None else self._axes_of(vary)
        self._pinned |= self.axes.keys() & {key for key, _ in MAIN_CACHES.values()}
        usual = bytes_in("metadata_cache.size", self.shown["settings"]["metadata_cache.size"])
        largest = demand.on_chip_bytes
        largest = (
            STEP_RATIO * usual * self.shown["cipher"]["engines"] if largest is None else largest
        )
        self.steps = [largest // STEP_RATIO**power for power in range(STEP_COUNT)]
        """The amounts of storage on the chip that designs are fitted to, the largest first."""
        if not self.seeds():
            raise InputError(self._advice())

    def seeds(self) -> list[Design]:
        """The named schemes that meet the demand, or else the nearest with a change that does."""
        if found := self.designs((base, {}, self.steps[0]) for base in self.bases):
            return found
        return self.designs(
            (near.base, move, near.step) for near in self._nearest() for move in self._moves()
        )

    def neighbours(self, design: Design) -> list[Design]:
        """Those that differ from it in one part or size."""
        moved = self.designs((design.base, design.parts | it, design.step) for it in self._moves())
        return [other for other in moved if other != design]

    def count(self) -> int:
        """No fewer than `everything` has."""
        return len(self.bases) * len(self.steps) * math.prod(map(len, self.axes.values()))

    def everything(self) -> list[Design]:
        # A scheme that has no use for a setting takes part without it.
        axes = [[{}, *({key: it} for it in values)] for key, values in self.axes.items()]
        points = [
            {k: v for it in point for k, v in it.items()} for point in itertools.product(*axes)
        ]
        return self.designs(itertools.product(self.bases, points, self.steps))

    def designs(self, wanted: Iterable[tuple[str, Changes, int]]) -> list[Design]:
        """Those that can be built and meet the demand, each once."""
        fitted = (self._fitted(*it) for it in wanted)
        return [*dict.fromkeys(it for it in fitted if it and not self.demand.shortfalls(it.claims))]

    def _moves(self) -> Iterator[Changes]:
        return ({key: value} for key, values in self.axes.items() for value in values)

    def _fitted(self, base: str, parts: Changes, step: int) -> Design | None:
        """As near to the budgets as it can be brought."""
        allowed, design = self.demand.ecc_bits, None
        for saving in ECC_SAVINGS:
            if shown := self._show(base, parts | saving):
                sizes = saving | self._sizes(shown, step)
                if shown := self._show(base, parts | sizes):
                    design = Design(
                        key_of(shown["settings"]), base, parts, sizes, step, shown["scheme"]
                    )
            if not design or allowed is None:
                break
            if design.claims["storage"]["ecc_bits_per_line"] <= allowed:
                break
        return design

    def _sizes(self, shown: Document, step: int) -> Changes:
        engines, storage = shown["cipher"]["engines"], shown["scheme"]["storage"]
        held, left, sizes = storage["on_chip_parts"], step - storage["on_chip_bytes"], {}
        for part, key in SIDE_CACHES.items():
            if held.get(part, 0) > step // STEP_RATIO and key not in self._pinned:
                each = _rounded(step // STEP_RATIO // engines, GRAINS["B"])
                sizes[key], left = f"{each}B", left + held[part] - each * engines
        for part, (key, unit) in MAIN_CACHES.items():
            if part in held and key not in self._pinned:
                each = _rounded((left + held[part]) // engines, GRAINS[unit])
                return sizes | {key: f"{each}B" if unit else str(each // LINE_BYTES)}
        return sizes

    def _show(self, base: str, changes: Changes) -> Document | None:
        """None if it is refused, has a change that does nothing, or has a known weakness."""
        if (key := key_of(base, changes)) not in self._shown:
            self._shown[key] = None
            chosen = self.machine.of_scheme(base)
            for change in changes.items():
                chosen = chosen.changed(*change)
            with contextlib.suppress(InputError):
                if changes.keys().isdisjoint(chosen.plan()["unused"]):
                    shown = json.loads(chosen.simulation().show())
                    is_sound = self._takes_weak or not shown["scheme"]["broken"]
                    self._shown[key] = shown if is_sound else None
        return self._shown[key]

    def _nearest(self) -> list[Design]:
        """Of the named schemes that miss the fewest demands, the smallest to miss each."""
        fitted = filter(None, (self._fitted(base, {}, self.steps[0]) for base in self.bases))
        ways = {it: self.demand.shortfalls(it.claims) for it in fitted if it.base != BASELINE}
        fewest = min(map(len, ways.values()), default=0)

        def cost(design: Design) -> tuple[float, ...]:
            storage = design.claims["storage"]
            return storage["dram_overhead"], storage["on_chip_bytes"], storage["ecc_bits_per_line"]

        nearest: dict[tuple[str, ...], Design] = {}
        for design in sorted(ways, key=cost):
            if len(way := ways[design]) == fewest:
                nearest.setdefault(tuple(words.partition(" to ")[0] for words in way), design)
        return [*nearest.values()]

    def _advice(self) -> str:
        ways = [
            f"{' and '.join(self.demand.shortfalls(it.claims))}, for {it.stem}"
            for it in self._nearest()
        ]
        if not ways:
            return "no scheme can be built with these settings"
        return "no design meets this demand. To relax it:\n  " + "\n  or ".join(ways)

    def _named(self, schemes: Scheme | Iterable[Scheme], listed: Document) -> list[str]:
        given = [schemes] if isinstance(schemes, str | os.PathLike | Mapping) else schemes
        names = [name for it in given for name in _names_in(it) if name]
        if not names:
            raise InputError("schemes: name at least one")
        for name in names:
            self.machine.of_scheme(name).plan()
        places = {it: it.lower() if it.lower() in listed else os.path.abspath(it) for it in names}
        return [*dict.fromkeys(it if isinstance(it, Draft) else places[it] for it in names)]

    def _require_valid(self, key: str, value: str) -> None:
        """Only some schemes take any one value. If none does, the last one says why."""
        for base in self.bases:
            try:
                self.machine.of_scheme(base).changed(key, value).plan()
            except InputError as error:
                refusal = error
            else:
                return
        raise refusal

    def _usual_axes(self) -> dict[str, list[str]]:
        def choices(registry: Registry) -> dict[str, list[str]]:
            return {it["name"]: it["choices"] for it in list_of("settings", plugins=registry)}

        offered, built_in = choices(self.machine.registry), choices(Registry([]))
        added = {key: [it for it in offered[key] if it not in built_in[key]] for key in built_in}
        axes = added | {key: offered[key] for key in SLOTS} | SIZES
        return {key: values for key, values in axes.items() if values and key not in self._pinned}

    def _axes_of(self, vary: Settings) -> dict[str, list[str]]:
        axes = {key.strip().lower(): values_in(key, values) for key, values in flatten(vary)}
        for key, values in axes.items():
            if key in self._pinned:
                raise InputError(f"{key} is both set and varied")
            if key not in self.engine_keys:
                raise InputError(
                    f"vary: {key} is no setting of a scheme; a machine's go under --set"
                )
            for value in values:
                self._require_valid(key, value)
        return axes


def _names_in(given: Scheme) -> Iterable[str]:
    if isinstance(given, Mapping):
        return [scheme_of(given)]
    return map(str.strip, text(given).split(","))


def _rounded(count: int, grain: int) -> int:
    """Down to whole sets, or below one set to whole lines."""
    return count // grain * grain or max(count // LINE_BYTES, 1) * LINE_BYTES

"""Running designs on the workloads, as studies in one folder, and attacking them."""

from __future__ import annotations

import contextlib
import os
import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from .._campaigns import attack
from .._choices import BASELINE, text
from .._native import InputError, SimulationError
from .._output import Sources
from .._output.folder import Folder
from .._output.kinds import CHOICE
from .._rows import size
from .._study.checkpoints import Checkpoints
from .._study.file import read_study
from .._study.outcomes import outcomes_of
from .._study.plan import plan_study
from .._study.runner import fill, runs_of
from .._study.store import Store

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from .._study.outcomes import Outcome
    from .._study.plan import Plan
    from .._study.site import Site
    from .._types import Document, Name, Plugins, Quantity
    from .space import Design, Space

    Lengths = dict[str, Document]
    """For some workloads, what to change in the run of each."""
    Runs = dict[str, Outcome]
    """By workload."""

ATTACK_TRIALS = 1000
# As in any campaign, so that its short trials see evictions.
ATTACKED_CACHE = {"metadata_cache.size": "1KiB"}


class Trials:
    """Everything is validated first. Nothing is written before `running`."""

    def __init__(
        self,
        workloads: Name | Iterable[Name],
        space: Space,
        plugins: Plugins,
        output: tuple[Name, bool],
        places: tuple[Site, Quantity | None],
        progress: bool,
    ) -> None:
        given = [workloads] if isinstance(workloads, str | os.PathLike) else workloads
        self.workloads = [*dict.fromkeys(map(text, given))]
        if not self.workloads:
            raise InputError("a choice needs at least one workload")
        (out, force), (self._site, cap) = output, places
        self._space, self._plugins, self._progress = space, plugins, progress
        self._store = Store(Path(out))
        plans = [self._plan(workload, [], {}) for workload in self.workloads]
        schemes = (path for it in space.bases for path in space.machine.of_scheme(it).files())
        sources = Sources([*schemes, *(path for plan in plans for path in plan.files)])
        self.folder = Folder(out, CHOICE, sources, force=force)
        self.folder.require_writable(*CHOICE.globs)
        self._checkpoints = Checkpoints(self.folder, cap)
        self.made = 0
        self.failures: dict[Design, str] = {}

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        with self._store.writing(self.folder), tempfile.TemporaryDirectory() as self._drafts:
            yield

    def unprotected(self) -> Runs:
        """On which the rest are sized."""
        plans = [self._plan(workload, [], {}) for workload in self.workloads]
        self.say("the workloads without protection")
        found = dict(zip(self.workloads, self._fill(plans), strict=True))
        for [outcome] in found.values():
            if outcome.result and not outcome.normalized_time:
                cause = "it takes no time, or its own clock fixes that, so no design has a slowdown"
                raise InputError(f"{outcome.workload}: {cause}")
        return {workload: outcomes[0] for workload, outcomes in found.items()}

    def run(self, designs: list[Design], lengths: Lengths, stage: str) -> dict[Design, Runs]:
        """A design that cannot run goes to `failures`."""
        designs = [it for it in designs if self._can_run(it)]
        if not designs:
            return {}
        self.say(f"{len(designs)} design{'s' * (len(designs) > 1)} {stage}")
        files = [self._draft(design) for design in designs]
        plans = [self._plan(workload, files, changes) for workload, changes in lengths.items()]
        found: dict[Design, Runs] = {design: {} for design in designs}
        for workload, (_, *outcomes) in zip(lengths, self._fill(plans), strict=True):
            for design, outcome in zip(designs, outcomes, strict=True):
                found[design][workload] = outcome
                if outcome.error:
                    self.failures[design] = f"on {outcome.workload}: {outcome.error}"
        return {design: runs for design, runs in found.items() if design not in self.failures}

    def withstands(self, design: Design) -> bool:
        """Whether every promise of it holds under attack. If not, it goes to `failures`."""
        machine = self._space.machine
        own = {k: v for k, v in machine.changes if k.strip().lower() in self._space.engine_keys}
        settings = own | ATTACKED_CACHE
        self.say(f"attacking {design}, in {size(design.step)}")
        scheme = self._draft(design)
        campaign = attack(scheme, trials=ATTACK_TRIALS, settings=settings, plugins=machine.registry)
        rows = campaign["schemes"][0]["attacks"]
        if broken := [row["attack"] for row in rows if row["verdict"] == "broken"]:
            self.failures[design] = f"its promise is broken under {', '.join(broken)}"
        return not broken

    def say(self, words: str) -> None:
        if self._progress:
            print(words, file=sys.stderr, flush=True)

    def _can_run(self, design: Design) -> bool:
        """Some schemes need what a trace may lack, such as the contents of lines."""
        if design not in self.failures:
            chosen = self._space.machine.of_scheme(self._draft(design))
            try:
                for workload in self.workloads:
                    chosen.plan(workload)
            except InputError as error:
                self.failures[design] = str(error).replace(self._drafts + os.sep, "")
        return design not in self.failures

    def _draft(self, design: Design) -> str:
        path = Path(self._drafts, f"{design.stem}-{design.key[:6]}.toml")
        path.write_bytes(design.file(self._drafts))
        return str(path)

    def _plan(self, workload: str, schemes: list[str], changes: Document) -> Plan:
        machine = self._space.machine
        settings = {key.strip().lower(): value for key, value in machine.changes} | changes
        if not schemes:
            settings = {key: it for key, it in settings.items() if not key.startswith("scheme.")}
        study = {
            "workloads": [workload],
            "schemes": schemes or [BASELINE],
            "system": machine.system,
        }
        try:
            return plan_study(
                read_study(study | {"settings": settings}), self._store, self._plugins
            )
        except InputError as error:
            raise InputError(str(error).removeprefix("the study: ")) from None

    def _fill(self, plans: list[Plan]) -> list[list[Outcome]]:
        places = self._site, self._checkpoints, self._progress
        self.made += fill(self._store, self.folder, runs_of(plans), *places)[0]
        found = [outcomes_of(plan.cells, self._store) for plan in plans]
        for baseline, *_ in found:
            if baseline.error:
                raise SimulationError(f"{baseline.workload}: {baseline.error}")
        return found

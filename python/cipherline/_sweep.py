"""A study, from its file to its tables."""

from __future__ import annotations

from ._notebook import IN_NOTEBOOK
from ._warnings import issue_warnings, one_of_each_kind

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path

    from pandas import DataFrame

    from ._study.outcomes import Outcome
    from ._types import Document, Name, Plugins, Quantity, Settings


def sweep(
    study: Name | Settings,
    out: Name,
    *,
    plugins: Plugins = None,
    jobs: Quantity | None = None,
    scheduler: str | None = None,
    slurm: Settings | None = None,
    checkpoint_cap: Quantity | None = None,
    force: bool = False,
    progress: bool = IN_NOTEBOOK,
) -> DataFrame:
    """Runs what the folder `out` still lacks of a study, and returns a row for each run.

    `study` is a TOML file or a mapping with its keys. At most `jobs` runs happen at once: on this
    machine, on the Dask cluster at the address `scheduler`, or in jobs with the `slurm` options.
    A run that fails gives a `RuntimeWarning`, and a row with its `status` and `error`.
    """
    import warnings

    job = Sweep(study, out, jobs, scheduler, slurm, checkpoint_cap, force, plugins, progress)
    job.run()
    issue_warnings([job.warnings()])
    if failure := job.failure():
        warnings.warn(failure, RuntimeWarning, stacklevel=2)
    return _frame_of(job.outcomes, job.plan.reference)


def load(folder: Name) -> DataFrame:
    """The results of a sweep, finished or not, or of a comparison: a row for each run."""
    from ._study.findings import document_in, read_findings

    findings = read_findings(document_in(folder))
    issue_warnings([one_of_each_kind(outcome.result for outcome in findings.outcomes)])
    return _frame_of(findings.outcomes, findings.reference)


def _frame_of(outcomes: list[Outcome], reference: Document) -> DataFrame:
    from ._frames import frame_of
    from ._study.tables import rows_of

    frame = frame_of(rows_of(outcomes))
    frame.attrs["reference"] = reference
    return frame


class Sweep:
    """A study that has been validated. Nothing is written before `run`."""

    def __init__(
        self,
        study: Name | Settings,
        out: Name,
        jobs: Quantity | None,
        scheduler: str | None,
        slurm: Settings | None,
        checkpoint_cap: Quantity | None,
        force: bool,
        plugins: Plugins,
        progress: bool,
    ) -> None:
        from pathlib import Path

        from ._output import Sources
        from ._output.folder import Folder
        from ._output.kinds import STUDY
        from ._study.checkpoints import Checkpoints
        from ._study.file import read_study
        from ._study.plan import plan_study
        from ._study.site import Site
        from ._study.store import Store

        self._store, self._site = Store(Path(out)), Site(jobs, scheduler, slurm)
        self._progress = progress
        self.plan = plan_study(read_study(study), self._store, plugins, progress)
        sources = Sources([*self.plan.files, *filter(None, [self.plan.study.file])])
        self.folder = Folder(out, STUDY, sources, force=force)
        self.folder.require_writable(*STUDY.globs)
        self._checkpoints = Checkpoints(self.folder, checkpoint_cap)
        self.outcomes: list[Outcome] = []
        self.made = self.reused = 0
        self.earlier: Path | None = None
        """Where the study that this one replaced has gone."""
        self.is_in_place = False
        """Whether it is now the folder's study, with its tables."""

    def run(self) -> None:
        from ._study.folder import Succession
        from ._study.outcomes import outcomes_of, relate_all
        from ._study.runner import fill

        store, folder, plan = self._store, self.folder, self.plan
        with store.writing(folder):
            succession = Succession(folder, plan)
            succession.begin()
            counts = fill(store, folder, plan.runs, self._site, self._checkpoints, self._progress)
            self.made, self.reused = counts
            self.outcomes = outcomes_of(plan.cells, store)
            relate_all(self.outcomes, plan.baseline)
            if not succession.falls_short(self.outcomes):
                self.earlier, self.is_in_place = succession.finish(self.outcomes), True

    def warnings(self) -> Document:
        return one_of_each_kind(outcome.result for outcome in self.outcomes)

    def failure(self) -> str | None:
        cells = zip(self.plan.cells, self.outcomes, strict=True)
        errors = {cell.key: outcome.error for cell, outcome in cells if outcome.error}
        if not errors:
            return None
        key, error = next(iter(errors.items()))
        count = f"{len(errors)} of {len(self.plan.runs)} runs failed"
        rest = "and results.csv has the causes"
        if not self.is_in_place:
            rest = "so the study before stays in place; `load` reads this one from next.json"
        return f"{count}, {rest}. {self.plan.runs[key].label}: {error}"

"""A study, from its file to its tables."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pandas import DataFrame

    from ._study.outcomes import Outcome
    from ._types import Name, Quantity, Settings


def sweep(
    study: Name | Settings,
    out: Name,
    *,
    jobs: Quantity | None = None,
    scheduler: str | None = None,
    slurm: Settings | None = None,
    checkpoint_cap: Quantity | None = None,
    progress: bool = False,
) -> DataFrame:
    """Runs what the folder `out` still lacks of a study, and returns a row for each run.

    `study` is a TOML file or a mapping with its keys. At most `jobs` runs happen at once: on this
    machine, on the Dask cluster at the address `scheduler`, or in jobs with the `slurm` options.
    A run that fails gives a `RuntimeWarning`, and a row with its `status` and `error`.
    """
    import warnings

    job = Sweep(study, out, jobs, scheduler, slurm, checkpoint_cap)
    frame = job.run(progress)
    if failure := job.failure():
        warnings.warn(failure, RuntimeWarning, stacklevel=2)
    return frame


def load(folder: Name) -> DataFrame:
    """The results of a sweep, finished or not, or of a comparison: a row for each run."""
    from ._study.folder import frame_of, read_folder, rows_of

    return frame_of(rows_of(read_folder(folder).outcomes))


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
    ) -> None:
        from pathlib import Path

        from ._study.checkpoints import Checkpoints
        from ._study.cluster import Site
        from ._study.file import read_study
        from ._study.plan import plan_study
        from ._study.store import Store

        self.store, self._site = Store(Path(out)), Site(jobs, scheduler, slurm)
        self._checkpoints = Checkpoints(self.store.folder / "checkpoints", checkpoint_cap)
        self.plan = plan_study(read_study(study), self.store)
        self.outcomes: list[Outcome] = []
        self.made = self.reused = 0

    def run(self, progress: bool) -> DataFrame:
        from ._study.folder import write_manifest, write_tables
        from ._study.outcomes import outcomes_of
        from ._study.runner import fill

        store, plan = self.store, self.plan
        with store.writing():
            write_manifest(plan, store.folder)
            self.made, self.reused = fill(store, [plan], self._site, self._checkpoints, progress)
            self.outcomes = outcomes_of(plan.cells, store)
            return write_tables(self.outcomes, store.folder)

    def failure(self) -> str | None:
        cells = zip(self.plan.cells, self.outcomes, strict=True)
        errors = {cell.key: outcome.error for cell, outcome in cells if outcome.error}
        if not errors:
            return None
        key, error = next(iter(errors.items()))
        count = f"{len(errors)} of {len(self.plan.runs)} runs failed"
        return f"{count}, and results.csv has the causes. {self.plan.runs[key].label}: {error}"

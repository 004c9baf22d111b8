"""Running studies: validate all, run what the store lacks, and read everything back."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .._jobs.executor import execute
from .._progress import Chore, Tally
from .checkpoints import Checkpoints
from .dispatch import Backlog
from .file import read_study
from .outcomes import outcomes_of
from .plan import plan_study
from .site import Site
from .store import Store

if TYPE_CHECKING:
    from collections.abc import Iterable

    from .._output.folder import Folder
    from .._types import Name, Quantity, Settings
    from .outcomes import Outcome
    from .plan import Plan, Run


def run_studies(
    studies: Iterable[Name | Settings],
    folder: Folder,
    *,
    jobs: Quantity | None = None,
    scheduler: str | None = None,
    slurm: Settings | None = None,
    checkpoint_cap: Quantity | None = None,
    progress: bool = False,
) -> list[list[Outcome]]:
    """Runs several studies on one cluster, with one store of results in `folder`.

    Each study is a path or a mapping with the keys of a study file. All are validated before
    anything runs, and a bad one raises `InputError`. A run that several studies need, or that
    the store already has, is not made again. The options are those of `sweep`.

    It returns each study's outcomes, ordered by workload, varied settings (the last varies
    fastest), seed and scheme, with `none` added as the first scheme. An `Outcome` has `workload`,
    `scheme`, `varied`, `seed`, `normalized_time` and the whole `result`. A failed run raises
    nothing: its `result` is None and its `error` gives the cause.
    """
    store, site = Store(folder.path), Site(jobs, scheduler, slurm)
    checkpoints = Checkpoints(folder, checkpoint_cap)
    plans = [plan_study(read_study(study), store, progress=progress) for study in studies]
    with store.writing(folder):
        fill(store, folder, runs_of(plans), site, checkpoints, progress)
        return [outcomes_of(plan.cells, store) for plan in plans]


def runs_of(plans: list[Plan]) -> dict[str, Run]:
    return {key: run for plan in plans for key, run in plan.runs.items()}


def fill(
    store: Store,
    folder: Folder,
    runs: dict[str, Run],
    site: Site,
    checkpoints: Checkpoints,
    progress: bool,
) -> tuple[int, int]:
    """Makes the runs that have no result yet, and counts them and those that had one."""
    with Chore("reading the runs that are stored", progress):
        missing = [run for key, run in runs.items() if "result" not in store.get(key)]
    checkpoints.discard_unfinished()
    checkpoints.trim({run.warmup_key for run in missing})
    if missing:
        tally = Tally(len(missing), progress)
        try:
            with site.workers(len(missing), folder, tally) as (admits, start):
                execute(Backlog(missing, start, folder, checkpoints, tally), tally, admits)
        finally:
            checkpoints.discard_unfinished()
    return len(missing), len(runs) - len(missing)

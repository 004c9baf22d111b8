"""Choosing a design: the fastest that stop some threats, within budgets and with stated trust.

`demand` says what a design must be and `space` what there is. `search` narrows that down with runs
from `trials`, `front` ranks what is left, and `answer` writes it out. This file imports none of
them, since every command loads it.
"""

from __future__ import annotations

from .._notebook import IN_NOTEBOOK
from .._warnings import issue_warnings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from .._types import Document, Name, Plugins, Quantity, Scheme, Settings

DEFAULT_FOLDER = "cipherline-choice"


def choose(
    workloads: Name | Iterable[Name],
    against: str | Iterable[str],
    *,
    trust: str | Iterable[str] = (),
    reach: str | None = None,
    on_chip: Quantity | None = None,
    ecc_bits: Quantity | None = None,
    capacity_loss: Quantity | None = None,
    schemes: Scheme | Iterable[Scheme] | None = None,
    vary: Settings | None = None,
    whole: bool = False,
    system: Name = "default",
    settings: Settings | None = None,
    plugins: Plugins = None,
    warmup: Quantity | None = None,
    instructions: Quantity | None = None,
    repeat: bool = False,
    copies: int | None = None,
    format: str | None = None,
    seed: int | None = None,
    out: Name = DEFAULT_FOLDER,
    jobs: Quantity | None = None,
    scheduler: str | None = None,
    slurm: Settings | None = None,
    checkpoint_cap: Quantity | None = None,
    force: bool = False,
    progress: bool = IN_NOTEBOOK,
) -> Document:
    """Finds the designs that no other beats in time, storage and trust, fastest first in `front`.

    Each stops the threats in `against`, trusts no more than the processor and `trust`, and keeps to
    the budgets. `schemes` and `vary` replace the named schemes and the settings that are searched,
    and `whole` runs all of that space. `out` gets the table, a figure and a scheme file for each
    design; it also keeps every run, so that the same call resumes. If nothing meets the demand,
    the `InputError` says what to relax.
    """
    from .._choices import BASELINE, choices
    from .._study.site import Site
    from .answer import write_answer
    from .demand import Demand
    from .search import Search
    from .space import Space
    from .trials import Trials

    lengths = {"warmup": warmup, "instructions": instructions, "repeat": repeat or None}
    machine = choices(
        BASELINE, system, settings, plugins, **lengths, copies=copies, format=format, seed=seed
    )
    demand = Demand.of(against, trust, reach, (on_chip, ecc_bits, capacity_loss))
    space, site = Space(machine, demand, schemes, vary), Site(jobs, scheduler, slurm)
    trials = Trials(workloads, space, plugins, (out, force), (site, checkpoint_cap), progress)
    search = Search(space, trials, whole)
    with trials.running():
        answer = write_answer(search, search.run(), trials)
    issue_warnings([answer])
    return answer

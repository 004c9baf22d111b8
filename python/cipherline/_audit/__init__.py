"""Results folders as artefacts: whether one can be made again, and how two differ.

`held` reads a folder, `traces` finds its inputs, `rerun` makes its runs again, `files` checks what
was derived from them, and `differences` sets two folders side by side.
"""

from __future__ import annotations

from .._notebook import IN_NOTEBOOK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from .._types import Document, Name, Plugins, Quantity


def verify(
    folder: Name,
    *,
    traces: Name | Iterable[Name] | None = None,
    sample: Quantity | None = None,
    seed: Quantity = 1,
    plugins: Plugins = None,
    jobs: Quantity | None = None,
    progress: bool = IN_NOTEBOOK,
) -> Document:
    """Makes the runs of a study or a comparison again, and says whether all `agrees`.

    Each of the `differences` names a run, a trace or a file. `traces` are folders in which to look
    for the traces. A `sample` is so many runs, or a share such as "10%", drawn with the `seed`. No
    plug-in is loaded but the `plugins`. The folder is only read.
    """
    from .verification import verified

    return verified(folder, traces, (sample, seed), plugins, jobs, progress)


def diff(first: Name, second: Name) -> Document:
    """The `versions`, `inputs`, `settings`, `runs` and `figures` in which two folders differ."""
    from .differences import differences
    from .held import Held

    return differences(Held(first), Held(second))

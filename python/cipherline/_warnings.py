"""The warnings of results, through Python's own mechanism."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ._types import Document


class ResultWarning(UserWarning):
    """Something to be careful of in a result. `code` is its name in the result's `warnings`."""

    code = ""


def issue_warnings(documents: Iterable[Document]) -> None:
    """Call it from a public function, so that each warning points at the user's own line."""
    import warnings

    found = {each["message"]: each["code"] for it in documents for each in it["warnings"]}
    for message, code in found.items():
        warning = ResultWarning(f"{message} [{code}]")
        warning.code = code
        warnings.warn(warning, stacklevel=3)


def one_of_each_kind(results: Iterable[Document | None]) -> Document:
    """The first with each code: hundreds of runs would each word it a little differently."""
    first: Document = {}
    for result in filter(None, results):
        for warning in result["warnings"]:
            first.setdefault(warning["code"], warning)
    return {"warnings": [*first.values()]}

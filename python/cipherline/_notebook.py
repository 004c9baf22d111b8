"""What a Jupyter notebook shows: tables, and the progress of jobs."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

IN_NOTEBOOK = "ipykernel" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel")


class Table:
    """Rows for a reader. The columns in `numbers` align to the right."""

    def __init__(
        self,
        rows: Iterable[Sequence[object]],
        header: Sequence[str] = (),
        numbers: range = range(0),
    ) -> None:
        self.rows, self.header, self.numbers = [*rows], header, numbers

    def html(self) -> str:
        from html import escape

        def line(tag: str, cells: Sequence[object]) -> str:
            sides = ("right" if at in self.numbers else "left" for at in range(len(cells)))
            marked = (
                f'<{tag} style="text-align: {side}">{escape(str(cell))}</{tag}>'
                for side, cell in zip(sides, cells, strict=True)
            )
            return f"<tr>{''.join(marked)}</tr>"

        head = f"<thead>{line('th', self.header)}</thead>" if self.header else ""
        body = "".join(line("td", row) for row in self.rows)
        # The classes keep Jupyter from reading a name as a formula.
        return f'<table class="tex2jax_ignore mathjax_ignore">{head}<tbody>{body}</tbody></table>'


def html_of(tables: Iterable[Table], settings: Iterable[Sequence[object]]) -> str:
    folded = f"<details><summary>Settings</summary>{Table(settings).html()}</details>"
    return "".join(table.html() for table in tables) + folded

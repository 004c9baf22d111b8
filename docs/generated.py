"""The parts of the manual that scripts write."""

import re
from collections.abc import Iterable
from pathlib import Path

from cipherline._output import OutputFile, Sources

DOCS = Path(__file__).parent


def rewrite(name: str, mark: str, words: str) -> None:
    """Replaces what a page has between the comments `mark` and `end`."""
    between_marks = rf"(?<=<!-- {mark} -->\n).*?(?=<!-- end -->)"
    page = DOCS / name
    text = re.sub(
        between_marks, lambda _: f"{words}\n\n", page.read_text(), count=1, flags=re.DOTALL
    )
    replace(page, text.encode())


def markdown_table(header: Iterable[str], rules: list[str], rows: Iterable[Iterable[str]]) -> str:
    """`rules` align the columns, as `---` and `--:` do."""
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, rules, *rows))


def replace(path: Path, contents: bytes) -> None:
    with OutputFile(path, Sources(), is_ours=Path.is_file, force=False).writing() as file:
        file.write(contents)

"""Rewrites the scorecard and the comparison from the folder of a full `cipherline reproduce`."""

import json
import re
import sys
from pathlib import Path

from cipherline._output import write_atomically
from cipherline._reproduce import PARTS
from cipherline._reproduce.scorecard import comparison_markdown, papers_markdown

DOCS = Path(__file__).parent


def rewrite(name: str, words: str) -> None:
    between_marks = r"(?<=<!-- generated -->\n).*(?=<!-- end -->)"
    page = DOCS / name
    text = re.sub(between_marks, lambda _: f"{words}\n\n", page.read_text(), flags=re.DOTALL)
    write_atomically(page, text.encode())


folder = Path(sys.argv[1])
document = json.loads((folder / "scorecard.json").read_text())
if document["indicative"]:
    sys.exit("the manual holds the full form's results; run without --quick")
if len(document["papers"]) == len(PARTS) - 1:
    rewrite("validation.md", papers_markdown(document, "###"))
if document["comparison"]:
    rewrite("comparison.md", comparison_markdown(document["comparison"]))
    write_atomically(DOCS / "comparison.png", (folder / "figures/comparison.png").read_bytes())

"""Rewrites the scorecard and the comparison from the folder of a full `cipherline reproduce`."""

import json
import sys
from pathlib import Path

from generated import DOCS, replace, rewrite

from cipherline._reproduce.parts import PAPERS
from cipherline._reproduce.scorecard import (
    characters_markdown,
    claims_markdown,
    comparison_markdown,
)

folder = Path(sys.argv[1])
document = json.loads((folder / "scorecard.json").read_text())
if document["indicative"]:
    sys.exit("the manual holds the full form's results; run without --quick")
if len(document["papers"]) == len(PAPERS):
    rewrite("validation.md", "characters", characters_markdown(document))
    if document["claims"]:
        rewrite("validation.md", "generated", claims_markdown(document, "###"))
if document["comparison"]:
    rewrite("comparison.md", "generated", comparison_markdown(document["comparison"]))
    replace(DOCS / "comparison.png", (folder / "figures/comparison.png").read_bytes())

"""Takes the papers and the comparison that a full `cipherline reproduce` left in a folder into
the manual. The other papers keep their figures, which `scorecard.json` holds."""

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
from cipherline._types import Document

SCORECARD = DOCS / "scorecard.json"


def with_papers_of(new: Document, kept: Document) -> Document:
    scored = {claim["paper"] for claim in new["claims"]}

    def latest(key: str, named_by: str) -> list[Document]:
        return [
            entry
            for paper in PAPERS
            for entry in (new if paper in scored else kept)[key]
            if entry[named_by] == paper
        ]

    papers = {"claims": latest("claims", "paper"), "papers": latest("papers", "name")}
    return new | papers | {"comparison": None}


def main(folder: Path) -> None:
    document = json.loads((folder / "scorecard.json").read_text())
    if document["indicative"]:
        sys.exit("the manual holds the full form's results; run without --quick")
    scorecard = with_papers_of(document, json.loads(SCORECARD.read_text()))
    replace(SCORECARD, f"{json.dumps(scorecard, indent=1)}\n".encode())
    rewrite("validation.md", "characters", characters_markdown(scorecard))
    rewrite("validation.md", "generated", claims_markdown(scorecard, "###"))
    if document["comparison"]:
        rewrite("comparison.md", "generated", comparison_markdown(document["comparison"]))
        replace(DOCS / "comparison.png", (folder / "figures/comparison.png").read_bytes())


if __name__ == "__main__":
    main(Path(sys.argv[1]))

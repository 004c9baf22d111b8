"""Rewrites the matrix in threat-model.md from `cipherline attack --json` on standard input."""

import json
import sys

from generated import rewrite

from cipherline._cli.attack import matrix

document = json.load(sys.stdin)
header, *rows = matrix(document)
lines = [header, ["---", *["--:"] * (len(header) - 1)], *([f"`{r[0]}`", *r[1:]] for r in rows)]
table = "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
caption = f"Each cell is {document['trials']:,} trials under seed {document['seed']}.\n\n"
rewrite("threat-model.md", "matrix", caption + table)

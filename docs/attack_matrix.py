"""Rewrites the matrix in threat-model.md from `cipherline attack --json` on standard input."""

import json
import sys

from generated import markdown_table, rewrite

from cipherline._cli.attack import matrix

document = json.load(sys.stdin)
header, *rows = matrix(document)
rules = ["---", *["--:"] * (len(header) - 1)]
table = markdown_table(header, rules, ([f"`{row[0]}`", *row[1:]] for row in rows))
caption = f"Each cell is {document['trials']:,} trials under seed {document['seed']}.\n\n"
rewrite("threat-model.md", "matrix", caption + table)

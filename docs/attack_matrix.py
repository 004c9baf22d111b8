"""Rewrites the matrix in threat-model.md from `cipherline attack --json` on standard input."""

import json
import re
import sys
from pathlib import Path

from cipherline._cli.attack import matrix
from cipherline._output import write_atomically

page = Path(__file__).with_name("threat-model.md")
document = json.load(sys.stdin)
header, *rows = matrix(document)
lines = [header, ["---", *["--:"] * (len(header) - 1)], *([f"`{r[0]}`", *r[1:]] for r in rows)]
table = "".join(f"| {' | '.join(cells)} |\n" for cells in lines)
caption = f"Each cell is {document['trials']:,} trials under seed {document['seed']}.\n\n"
between_marks = r"(?<=<!-- matrix -->\n).*(?=<!-- end -->)"
text = re.sub(between_marks, lambda _: f"{caption}{table}\n", page.read_text(), flags=re.DOTALL)
write_atomically(page, text.encode())

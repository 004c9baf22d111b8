"""The files that a command names, which its trace must neither replace nor expose."""

from __future__ import annotations

import re
import shutil

from .._output.files import Sources

STANDARD_INPUT = 0
# What stands between names in `--in=a,b`, `@list` or a shell's `sort <a`.
SEPARATORS = re.compile(r"""[\s=,:;@<>|&()'"]+""")


def inputs_of(command: list[str]) -> Sources:
    """A word that is taken for a name by mistake does no harm, so every reading counts."""
    names = {shutil.which(command[0]) or command[0]}
    for word in command[1:]:
        names |= {word, word.partition("=")[2], *SEPARATORS.split(word)}
        if word.startswith("-"):
            names.add(word[2:])
    return Sources([STANDARD_INPUT, *names])

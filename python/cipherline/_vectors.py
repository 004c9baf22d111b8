"""Test vectors, as JSON and as files for Verilog's `$readmemh`."""

from __future__ import annotations

import json

from ._choices import choices, optional_text, text
from ._jobs.executor import outcome_of
from ._warnings import issue_warnings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ._types import Document, Name, Plugins, Quantity, Settings

LINE_BYTES = 64
OPCODES = {"read": 1, "write": 2, "flush": 3}


def vectors(
    scheme: Name,
    *,
    out: Name | None = None,
    operations: Quantity | None = None,
    size: Quantity | None = None,
    settings: Settings | None = None,
    plugins: Plugins = None,
    seed: int | None = None,
    force: bool = False,
    progress: bool = False,
) -> Document:
    """Keys, seeded operations and the memory images before and after. `out` gets their files."""
    from ._output import Sources
    from ._output.folder import Folder
    from ._output.kinds import VECTORS

    chosen, folder = choices(scheme, settings=settings, plugins=plugins), None
    if out is not None:
        sources = Sources(chosen.files())
        folder = Folder(out, VECTORS, sources, force=force)
        folder.require_writable(*VECTORS.globs)
    job = chosen.campaign(seed).start_vectors(optional_text(operations), optional_text(size))
    document: Document = outcome_of(job, text(scheme) if progress else None)
    if folder is not None:
        files = {VECTORS.document: json.dumps(document, indent=1).encode() + b"\n"}
        for name, (about, words) in _hex_files(document).items():
            header = f"// Cipherline vectors, format {document['format_version']}: {about}"
            files[f"{name}.hex"] = "\n".join([header, *words, ""]).encode()
        folder.write(files)
    issue_warnings([document])
    return document


def _hex_files(document: Document) -> dict[str, tuple[str, Iterable[str]]]:
    def image(moment: str) -> tuple[str, Iterable[str]]:
        lines = document["memory"]
        words = (f"@{line['address'] // LINE_BYTES:x} {_word(line[moment])}" for line in lines)
        return "640-bit lines by number, byte 0 lowest", words

    keys = (f"{key} // {name}" for name, key in document["keys"].items())
    operations = (
        f"{OPCODES[entry['op']]:02x}_{entry.get('address', 0):016x}_"
        + _word(entry.get("data", "00" * LINE_BYTES))
        for entry in document["operations"]
    )
    return {
        "keys": ("256-bit keys, byte 0 highest", keys),
        "operations": ("{op[7:0], address[63:0], data[511:0]}, byte 0 lowest", operations),
        "initial": image("initial"),
        "final": image("final"),
        "root": ("512-bit nodes, byte 0 lowest", map(_word, document["root"])),
    }


def _word(digits: str) -> str:
    """Bit `i` of a stored line becomes bit `i` of a Verilog word."""
    return bytes.fromhex(digits)[::-1].hex()

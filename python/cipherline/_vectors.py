"""Test vectors, as JSON and as files for Verilog's `$readmemh`."""

from __future__ import annotations

import json
import re

from ._choices import choices, optional_text, scheme_of
from ._jobs.executor import outcome_of
from ._notebook import IN_NOTEBOOK
from ._warnings import issue_warnings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ._types import Document, Name, Plugins, Quantity, Scheme, Settings

LINE_BYTES = 64
OPCODES = {"read": 1, "write": 2, "flush": 3}
MOMENTS = {"read": 1, "check": 2}
LINE_FIELDS = "address[63:0], line[639:0]}, byte 0 lowest"


def vectors(
    scheme: Scheme,
    *,
    out: Name | None = None,
    operations: Quantity | None = None,
    size: Quantity | None = None,
    settings: Settings | None = None,
    plugins: Plugins = None,
    seed: int | None = None,
    force: bool = False,
    progress: bool = IN_NOTEBOOK,
) -> Document:
    """Keys, seeded operations with what each stores, and tampering. `out` gets their files."""
    from ._output import Sources
    from ._output.folder import Folder
    from ._output.kinds import VECTORS

    chosen, folder = choices(scheme, settings=settings, plugins=plugins), None
    if out is not None:
        sources = Sources(chosen.files())
        folder = Folder(out, VECTORS, sources, force=force)
        folder.require_writable(*VECTORS.globs)
    job = chosen.campaign(seed).start_vectors(optional_text(operations), optional_text(size))
    document: Document = outcome_of(job, scheme_of(scheme) if progress else None)
    document["counts"] = _counts(document)
    if folder is not None:
        files = {VECTORS.document: json.dumps(document, indent=1).encode() + b"\n"}
        for name, (about, words) in _hex_files(document).items():
            header = f"// Cipherline vectors, format {document['format_version']}: {about}"
            files[f"{name}.hex"] = "\n".join([header, *words, ""]).encode()
        files["vectors.svh"] = _header(document).encode()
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
    alarms = (f"{MOMENTS[it['at']]:02x}_{it['read']:016x}" for it in document["tampering"])
    return {
        "keys": ("256-bit keys, byte 0 highest", keys),
        "operations": ("{op[7:0], address[63:0], data[511:0]}, byte 0 lowest", operations),
        "initial": image("initial"),
        "final": image("final"),
        "root": ("512-bit nodes, byte 0 lowest", map(_word, document["root"])),
        "initial_root": ("512-bit nodes, byte 0 lowest", map(_word, document["initial_root"])),
        "stored": (f"{{operation[31:0], {LINE_FIELDS}", _lines(document["operations"], "stored")),
        "tampering": (f"{{case[31:0], {LINE_FIELDS}", _lines(document["tampering"], "changes")),
        "alarms": ("{at[7:0], address[63:0]} of each case's read", alarms),
    }


def _lines(entries: list[Document], key: str) -> Iterable[str]:
    for number, entry in enumerate(entries):
        for line in entry[key]:
            yield f"{number:08x}_{line['address']:016x}_{_word(line['bytes'])}"


def _counts(document: Document) -> dict[str, int]:
    operations, cases = document["operations"], document["tampering"]
    return {
        **{
            key: len(document[key]) for key in ("keys", "operations", "memory", "root", "tampering")
        },
        "opening_reads": document["opening_reads"],
        "stored": sum(len(entry["stored"]) for entry in operations),
        "overflows": sum(bool(entry["overflows"]) for entry in operations),
        "changes": sum(len(case["changes"]) for case in cases),
        "data_lines": document["size_bytes"] // LINE_BYTES,
        "lines": max(line["address"] for line in document["memory"]) // LINE_BYTES + 1,
    }


def _header(document: Document) -> str:
    """A plug-in names its keys as it likes, and Verilog has rules for names."""
    keys = {f"key_{re.sub(r'[^0-9A-Za-z]', '_', it)}": at for at, it in enumerate(document["keys"])}
    values = document["counts"] | {"key_bits": document["settings"]["cipher.key_bits"]} | keys
    lines = (f"localparam longint {name.upper()} = 64'd{value};" for name, value in values.items())
    about = f"// Cipherline vectors, format {document['format_version']}: counts, and keys' places"
    return "\n".join([about, *lines, ""])


def _word(digits: str) -> str:
    """Bit `i` of a stored line becomes bit `i` of a Verilog word."""
    return bytes.fromhex(digits)[::-1].hex()

"""`cipherline trace`, `inspect` and `convert`."""

from __future__ import annotations

import sys

from .._machine import printable
from .._native import InputError
from .._rows import size
from .._summaries import figure
from .._traces import count, record, rewrite, source_of
from . import options as shared
from . import program
from .printing import print_json, print_table, print_warnings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace
    from collections.abc import Iterator

    from .._native import Source
    from .._types import Document


def declare(commands: shared.Commands) -> None:
    about = "record a program's memory accesses"
    usage = "%(prog)s -o FILE [options] -- PROGRAM ARG..."
    parser = commands.add_parser("trace", help=about, description=about, usage=usage)
    _add_output(parser)
    shared.add_json(parser)
    program.add_options(parser)
    parser.set_defaults(execute=_trace)

    about = "show a trace's format, counts and footprint"
    parser = commands.add_parser("inspect", help=about, description=about)
    _add_source(parser)
    parser.set_defaults(execute=_inspect)

    about = "write a trace or a built-in program in the native format"
    parser = commands.add_parser("convert", help=about, description=about)
    _add_output(parser)
    meaning = "keep a traced program's arguments, which may be secret"
    parser.add_argument("--keep-arguments", action="store_true", help=meaning)
    _add_source(parser)
    parser.set_defaults(execute=_convert)


def _add_output(parser: shared.Parser) -> None:
    meaning = "the trace to write, such as sort.clt"
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help=meaning)
    meaning = "store memory's values, secrets included; no simulation needs them"
    parser.add_argument("--contents", action="store_true", help=meaning)
    shared.add_force(parser)


def _add_source(parser: shared.Parser) -> None:
    meaning = "a trace, - for standard input, or a built-in"
    parser.add_argument("workload", metavar="TRACE", help=meaning)
    parser.add_argument("--format", metavar="NAME", help=shared.RUN_OPTIONS["format"][1])
    shared.add_set(parser, "say what the file leaves open, such as trace.clock=200MHz")
    parser.add_argument("--seed", default=1, metavar="N", help="seed of a built-in's input")
    shared.add_json(parser)


def _source(options: Namespace) -> Source:
    return source_of(options.workload, options.format, options.seed, dict(options.set))


def _trace(options: Namespace) -> None:
    traced = program.program_of(options)
    if traced is None:
        raise InputError("the program is missing: cipherline trace -o FILE -- PROGRAM ARG...")
    # The program has the terminal, so a progress bar would garble its output.
    summary = record(
        traced,
        options.output,
        contents=options.contents,
        force=options.force,
        progress=False,
        keeps_stdout=not options.json,
    )
    _report_written(summary, options)


def _convert(options: Namespace) -> None:
    summary = rewrite(
        _source(options),
        options.output,
        contents=options.contents,
        keep_arguments=options.keep_arguments,
        force=options.force,
        progress=sys.stderr.isatty(),
    )
    _report_written(summary, options)


def _report_written(summary: Document, options: Namespace) -> None:
    print_warnings([summary])
    if options.json:
        print_json(summary)
        return
    facts = [size(summary["bytes"])]
    if instructions := summary["instructions"]:
        facts += [f"{instructions:,} instructions", f"{summary['bytes'] / instructions:.2f} B each"]
    if summary["threads"] > 1:
        facts.append(f"{summary['threads']} threads")
    print(f"wrote {options.output}: {', '.join(facts)}", file=sys.stderr)


def _inspect(options: Namespace) -> None:
    progress = sys.stderr.isatty()
    found = count(_source(options), progress=progress)
    print_warnings([found])
    if options.json:
        print_json(found)
        return
    counts = ["threads", "instructions", "reads", "writes", "dependent_reads", "longest_chain"]
    counts += ["branches", "taken_branches", "indirect_branches", "dependent_branches"]
    footprint = f"{size(found['footprint_bytes'])} in {found['lines']:,} lines of 64 B"
    private = {"memory values": found["has_values"], "arguments": found["command"]}
    print_table(
        [
            ("format", found["format"]),
            *((key.replace("_", " "), figure(found[key], "{:,}")) for key in counts),
            ("footprint", f"{footprint}, on {found['pages']:,} pages of 4 KiB"),
            ("caches", "already applied" if found["filtered"] else "applied when it is run"),
            ("lacks", ", ".join(found["lacks"]) or "nothing"),
            ("private data", ", ".join(what for what in private if private[what]) or "none"),
            *_made(found),
        ]
    )


def _made(found: Document) -> Iterator[tuple[str, str]]:
    stages = {"written with": "origin", "program": "program", "read with": "read_with"}
    for heading, key in stages.items():
        if found[key]:
            yield heading, printable(", ".join(f"{name} {it}" for name, it in found[key].items()))

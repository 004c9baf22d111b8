"""`cipherline completion`."""

from __future__ import annotations

from .._catalog import list_of
from . import options as shared

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Action, Namespace

# The kind of name that an argument takes, besides a file's.
KIND_OF = {
    "scheme": "schemes",
    "schemes": "schemes",
    "system": "systems",
    "workload": "workloads",
    "workloads": "workloads",
}
NAMES_OR_FILES = {
    "bash": """_cipherline_{kind}_or_files() {{ compgen -f -W '{names}' -- "$1"; }}""",
    "zsh": "_cipherline_{kind}_or_files() {{ compadd {names}; _files; }}",
}


def declare(commands: shared.Commands) -> None:
    about = "print a script that completes commands, options and names in a shell"
    parser = commands.add_parser("completion", help=about, description=about)
    parser.add_argument("shell", choices=[*NAMES_OR_FILES])
    parser.set_defaults(execute=execute)


def execute(options: Namespace) -> None:
    import shtab

    parser, commands = options.parsers
    for command in commands.choices.values():
        for action in command._actions:
            if action.nargs != 0 and action.choices is None:
                _suggest(action, shtab.FILE)
    define = NAMES_OR_FILES[options.shell].format
    functions = [define(kind=k, names=" ".join(_names(k))) for k in sorted({*KIND_OF.values()})]
    print(shtab.complete(parser, options.shell, preamble="\n".join(functions)))


def _suggest(action: Action, files: object) -> None:
    """The core checks names, so the parser is told them only here."""
    shape = str(action.metavar or action.dest)
    if kind := KIND_OF.get(action.dest):
        vars(action)["complete"] = dict.fromkeys(NAMES_OR_FILES, f"_cipherline_{kind}_or_files")
    elif action.dest == "format":
        action.choices = _names("formats")
    elif "|" in shape:
        action.choices = shape.split("|")
    elif shape not in {"N", "KEY=VALUE"}:
        vars(action)["complete"] = files


def _names(kind: str) -> list[str]:
    return [entry["name"] for entry in list_of(kind)]

"""`cipherline new`."""

from __future__ import annotations

from .._new import new

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace

    from .options import Commands


def declare(commands: Commands) -> None:
    about = "write a small working plug-in, with its test and a study"
    parser = commands.add_parser("new", help=about, description=about)
    parser.add_argument("name", metavar="NAME", help="of the folder, the part and the scheme")
    meaning = "a whole scheme in Rust, in place of a replacement policy in Python"
    parser.add_argument("--rust", action="store_true", help=meaning)
    parser.set_defaults(execute=execute)


def execute(options: Namespace) -> None:
    print((new(options.name, rust=options.rust) / "README.md").read_text(), end="")

"""The files of the package import one another in one direction, and export no built-in's name."""

import ast
import builtins
import graphlib
from importlib.util import resolve_name
from pathlib import Path

import pytest

import cipherline
from cipherline._cli import COMMANDS


def imports_of(package):
    """For each module, the modules that it names anywhere: in functions and for types too.

    A name that a package's `__init__` passes on counts as that file, and so as what it imports.
    """
    paths = {}
    for path in package.rglob("*.py"):
        parts = path.relative_to(package.parent).with_suffix("").parts
        paths[".".join(parts).removesuffix(".__init__")] = path
    graph = {}
    for module, path in paths.items():
        home = module if path.stem == "__init__" else module.rpartition(".")[0]
        named = set()
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                named |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                source = resolve_name("." * node.level + (node.module or ""), home)
                for inner in (f"{source}.{alias.name}" for alias in node.names):
                    is_module = inner in paths or inner == "cipherline._native"
                    named.add(inner if is_module else source)
        if module == "cipherline._cli":
            # It imports these by name.
            named |= {f"{module}.{command}" for command in COMMANDS}
        graph[module] = named & paths.keys()
    return graph


def circle_in(package):
    try:
        graphlib.TopologicalSorter(imports_of(package)).prepare()
    except graphlib.CycleError as error:
        return error.args[1][::-1]
    return None


def test_the_package_has_no_import_circle():
    package = Path(cipherline.__file__).parent
    assert "cipherline._run" in imports_of(package)["cipherline"]
    assert circle_in(package) is None


@pytest.mark.parametrize(
    "way_back",
    [
        "import toy.a",
        "from .. import a",
        "def late():\n    from ..a import first",
        "if TYPE_CHECKING:\n    from toy.a import first",
        "from .. import first",
    ],
)
def test_a_circle_would_be_found(tmp_path, way_back):
    (package := tmp_path / "toy").joinpath("inner").mkdir(parents=True)
    (package / "__init__.py").write_text("from .a import first")
    (package / "a.py").write_text("from .inner import second")
    (package / "inner/__init__.py").write_text("from .b import second")
    (package / "inner/b.py").write_text("import os")
    assert circle_in(package) is None
    (package / "inner/b.py").write_text(way_back)
    assert {"toy.a", "toy.inner.b"} <= set(circle_in(package))


def test_importing_everything_hides_no_built_in():
    names = {}
    exec("from cipherline import *", names)
    assert "compare" in names
    assert not names.keys() & vars(builtins).keys()
    assert "sgx1" in [scheme["name"] for scheme in cipherline.list("schemes")]

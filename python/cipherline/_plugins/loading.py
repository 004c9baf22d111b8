"""One plug-in: a Python file, an installed module, or a core that was built with more parts."""

from __future__ import annotations

import functools
import hashlib
import importlib.machinery
import importlib.util
import json
import os
import re
import sys
import types
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._native import VERSION, InputError
from .parts import Part, blame

if TYPE_CHECKING:
    from collections.abc import Iterable

NAME = re.compile(r"[a-z][a-z0-9_-]{0,39}")
NAME_RULE = "up to 40 small letters, digits, - and _, from a letter on"
LIBRARIES = (".so", ".dylib")
# The system loads a library once, whatever becomes of its file.
_libraries: dict[str, Plugin] = {}


class Plugin:
    """`source` is a whole path, or the name of a module."""

    def __init__(self, source: str, module: types.ModuleType, files: Iterable[str]) -> None:
        self.source, self.files = source, sorted(set(files))
        self.name, self.digest = os.path.basename(source), _digest(self.files)
        self.core: Any = module if (module.__file__ or "").endswith(LIBRARIES) else None
        found = (it for it in vars(module).values() if isinstance(it, type))
        self.parts = [
            *dict.fromkeys(it for it in found if issubclass(it, Part) and "name" in vars(it))
        ]
        if self.core is not None and getattr(self.core, "VERSION", None) != VERSION:
            cause = f"it was not built with this release, Cipherline {VERSION}"
            raise InputError(f"{self.name}: {cause}; build it again")
        if self.core is None and not self.parts:
            cause = "it has no Replacement, CounterFormat or PadPredictor class with a `name`"
            raise InputError(f"{self.name}: {cause}")
        for part in self.parts:
            if not isinstance(part.name, str) or not NAME.fullmatch(part.name):
                raise InputError(f"{self.name}: the name of {part.__name__} must be {NAME_RULE}")

    def copies(self) -> dict[str, bytes]:
        top = os.path.commonpath([os.path.dirname(path) for path in self.files])
        folder = folder_of(self.digest)
        return {f"{folder}/{os.path.relpath(it, top)}": Path(it).read_bytes() for it in self.files}

    def schemes(self) -> list[tuple[str, str]]:
        """Each name with the text of its scheme file."""
        return [(part.name, _scheme_of(part)) for part in self.parts if part.extends is not None]

    def settings(self, part: type[Part]) -> list[tuple[str, str, str, str]]:
        prefix = part.name.replace("-", "_")
        return [
            (f"{prefix}.{key.lower()}", type(it.default).__name__, _written(it.default), it.about)
            for key, it in part._settings().items()
        ]


def folder_of(digest: str) -> str:
    """Where a results folder keeps its copy of a plug-in."""
    return f"plugins/{digest[:12]}"


def load(source: str) -> Plugin:
    name = os.path.basename(source)
    if not os.path.isabs(source):
        return _installed(source)
    if not os.path.isfile(source):
        raise InputError(f"{source}: no such plug-in file")
    if source.endswith(LIBRARIES):
        return _library(source)
    if not source.endswith(".py"):
        raise InputError(f"{name}: a plug-in is a .py file, or the library that Cargo built")
    return _script(source)


def _script(path: str) -> Plugin:
    """The modules beside it that it imports are part of it, and are loaded afresh with it."""
    folder, before = os.path.dirname(path), set(sys.modules)
    module = types.ModuleType(f"_cipherline_plugin_{_digest([path])[:16]}")
    # Standard output may be a JSON document.
    vars(module).update(__file__=path, print=functools.partial(print, file=sys.stderr))
    sys.path.append(folder)
    sys.modules[module.__name__] = module
    try:
        with open(path, "rb") as file:
            exec(compile(file.read(), path, "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:
        raise InputError(blame(error, path, 1)) from None
    finally:
        sys.path.pop(len(sys.path) - 1 - sys.path[::-1].index(folder))
        beside = _files_of(sys.modules.keys() - before, folder)
        for name in beside:
            del sys.modules[name]
    return Plugin(path, module, [path, *beside.values()])


def _installed(name: str) -> Plugin:
    try:
        module = importlib.import_module(name)
    except (Exception, SystemExit) as error:
        import traceback

        place = traceback.extract_tb(error.__traceback__)[-1].filename
        raise InputError(f"the installed plug-in {name}: {blame(error, place, 1)}") from None
    package = name.partition(".")[0]
    own = (it for key, it in [*sys.modules.items()] if key.partition(".")[0] == package)
    files = [file for it in own if (file := getattr(it, "__file__", None))]
    return Plugin(name, module, files)


def _library(path: str) -> Plugin:
    if path not in _libraries:
        loader = importlib.machinery.ExtensionFileLoader(f"_plugin_{len(_libraries)}._native", path)
        spec = importlib.util.spec_from_file_location(loader.name, path, loader=loader)
        assert spec is not None
        try:
            loader.exec_module(module := importlib.util.module_from_spec(spec))
        except ImportError as error:
            raise InputError(f"{os.path.basename(path)}: not a plug-in: {error}") from None
        _libraries[path] = Plugin(path, module, [path])
    if _libraries[path].digest != _digest([path]):
        raise InputError(f"{os.path.basename(path)} was built again; start Python again to load it")
    return _libraries[path]


def _files_of(modules: Iterable[str], folder: str) -> dict[str, str]:
    files = {name: getattr(sys.modules[name], "__file__", None) or "" for name in modules}
    tops = {name: os.path.join(folder, name.partition(".")[0]) for name in files}
    return {
        n: file for n, file in files.items() if file.startswith((f"{tops[n]}.py", f"{tops[n]}/"))
    }


def _digest(files: list[str]) -> str:
    digest = hashlib.sha256()
    for path in files:
        try:
            with open(path, "rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        except OSError as error:
            raise InputError(f"{path}: cannot read it: {error.strerror}") from None
    return digest.hexdigest()


def _scheme_of(part: type[Part]) -> str:
    about = " ".join((part.__doc__ or "").strip().split("\n\n")[0].split()).rstrip(".")
    values = {"description": about or f"{part.extends} with {part.name}", "extends": part.extends}
    values[part._slot] = part.name
    return "".join(f"{key} = {json.dumps(it, ensure_ascii=False)}\n" for key, it in values.items())


def _written(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)

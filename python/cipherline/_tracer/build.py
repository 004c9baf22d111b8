"""Builds the tracer against the installed Valgrind, once, into the user's cache folder."""

from __future__ import annotations

import hashlib
import os
import platform
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from .._native import SimulationError

SOURCE = Path(__file__).parent / "source"
TOOL = "cipherline-amd64-linux"
PRELOAD = "vgpreload_core-amd64-linux.so"
INSTALL = (
    "On Debian or Ubuntu: apt install valgrind pkg-config gcc."
    " On Fedora: dnf install valgrind valgrind-devel valgrind-tools-devel pkgconf gcc."
)
# A Valgrind tool is a static program without a C library.
FLAGS = shlex.split(
    "-O2 -std=gnu11 -fno-stack-protector -fno-builtin -fno-strict-aliasing -fno-pie"
    " -DVGA_amd64=1 -DVGO_linux=1 -DVGP_amd64_linux=1 -DVGPV_amd64_linux_vanilla=1"
    " -static -no-pie -nodefaultlibs -nostartfiles -u _start"
)


class Tracer(NamedTuple):
    valgrind: str
    # What Valgrind expects in the folder that VALGRIND_LIB names.
    files: tuple[Path, Path]


def built_tracer() -> Tracer:
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        raise SimulationError("tracing a program needs Linux on x86-64")
    # Debian's `valgrind` is a script that changes the program's libraries and allocator.
    valgrind = _required("valgrind", "Valgrind")
    valgrind = shutil.which(f"{valgrind}.bin") or valgrind
    root = Path(valgrind).resolve().parent.parent
    libraries = Path(_ask(root, "--variable=libdir")[0]) / "valgrind"
    folders = [root / "libexec/valgrind", libraries, root / "lib/valgrind"]
    preload = next((folder / PRELOAD for folder in folders if (folder / PRELOAD).exists()), None)
    if preload is None:
        raise _missing(f"Valgrind's {PRELOAD}")
    address = _ask(root, "--variable=valt_load_address")[0]
    flags = [*FLAGS, f"-Wl,-Ttext-segment={address}", *_ask(root, "--cflags", "--libs")]

    digest = hashlib.sha256(repr((flags, _ask(root, "--modversion"))).encode())
    for file in [*sorted(SOURCE.glob("*.[ch]")), preload]:
        digest.update(file.read_bytes())
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute()
    tool = cache / "cipherline" / f"tracer-{digest.hexdigest()[:16]}" / TOOL
    if not tool.exists():
        _compile(tool, flags)
    return Tracer(valgrind, (tool, preload))


def _compile(tool: Path, flags: list[str]) -> None:
    compiler = shlex.split(os.environ.get("CC", "")) or [shutil.which("gcc") or "cc"]
    _required(compiler[0], "a C compiler")
    try:
        tool.parent.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(dir=tool.parent)
    except OSError as error:
        cause = f"cannot build the tracer in {tool.parent}: {error.strerror}"
        raise SimulationError(f"{cause}; set XDG_CACHE_HOME to a folder you can write") from None
    # Runs that start together each build their own, and any of them will do.
    with scratch as folder:
        built = Path(folder) / TOOL
        sources = map(str, sorted(SOURCE.glob("*.c")))
        command = [*compiler, *sources, *flags, "-o", str(built)]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if done.returncode != 0:
            raise SimulationError(f"the tracer did not build. {INSTALL}\n{done.stderr[-2000:]}")
        built.replace(tool)


def _ask(root: Path, *questions: str) -> list[str]:
    """Asks pkg-config about the Valgrind under `root`, which need not be the system's."""
    path = [str(root / "lib/pkgconfig"), *filter(None, [os.environ.get("PKG_CONFIG_PATH")])]
    done = subprocess.run(
        [_required("pkg-config", "pkg-config"), *questions, "valgrind"],
        env=os.environ | {"PKG_CONFIG_PATH": os.pathsep.join(path)},
        capture_output=True,
        text=True,
    )
    if done.returncode != 0 or not done.stdout.strip():
        raise _missing("Valgrind's headers and libraries")
    return shlex.split(done.stdout)


def _required(program: str, what: str) -> str:
    path = shutil.which(program)
    if path is None:
        raise _missing(what)
    return path


def _missing(what: str) -> SimulationError:
    return SimulationError(f"tracing a program needs {what}, which was not found. {INSTALL}")

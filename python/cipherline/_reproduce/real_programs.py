"""Real programs that stand in for the papers' benchmarks: their inputs, and their traces."""

from __future__ import annotations

import importlib.util
import os
import random
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from .._native import InputError, SimulationError
from .._program import Program
from .._traces import record

SEED, GAP_THREADS = 1, 8
# Python calls this function of the C library nowhere else, so it marks where a kernel begins.
MARK = "getppid"
# What a program needs to start. The rest of the environment may be secret.
STARTING_VARIABLES = ("PATH", "LD_LIBRARY_PATH", "PYTHONPATH", "PYTHONHOME", "PYTHONUSERBASE")
GAP = "GAP"
# Counter-light's entropy test reads the values of these.
WITH_VALUES = ("cadical", "networkit-bfs")


@dataclass(frozen=True)
class Job:
    """What a recipe is given: a folder for its input, and how much to shrink and to record."""

    folder: Path
    scale: float
    length: str
    gap: Path | None = None
    """Where the GAP suite was built."""

    def scaled(self, count: int) -> int:
        return max(round(count * self.scale), 100)

    def write(self, name: str, lines: Iterable[str]) -> Path:
        with open(self.folder / name, "w") as file:
            file.writelines(f"{line}\n" for line in lines)
        return self.folder / name

    def python(self, setup: str, kernel: str, skip: int) -> Program:
        """A kernel begins by filling its arrays, which `skip` passes over."""
        script = f"import os, random; random.seed({SEED})\n{setup}\nos.{MARK}()\n{kernel}"
        return Program([sys.executable, "-c", script], start_at=MARK, skip=skip, length=self.length)


def cadical(job: Job) -> Program:
    draw, variables = random.Random(SEED), job.scaled(500_000)

    def clause() -> str:
        chosen = draw.sample(range(1, variables + 1), 3)
        return " ".join(str(variable * draw.choice((-1, 1))) for variable in chosen) + " 0"

    clauses = [clause() for _ in range(3 * variables)]
    formula = job.write("random.cnf", [f"p cnf {variables} {len(clauses)}", *clauses])
    command = ["cadical", "-q", "-n", str(formula)]
    return Program(command, skip=3000 * len(clauses), length=job.length)


def colouring(job: Job) -> Program:
    nodes = job.scaled(1 << 20)
    setup = f"import igraph; graph = igraph.Graph.Erdos_Renyi(n={nodes}, m={6 * nodes})"
    return job.python(setup, "graph.vertex_coloring_greedy()", 25 * nodes)


def networkit(kernel: str, skip_per_node: int) -> Callable[[Job], Program]:
    def recipe(job: Job) -> Program:
        nodes = job.scaled(1 << 20)
        setup = (
            f"import networkit as nk; nk.setNumberOfThreads(1); nk.setSeed({SEED}, False)\n"
            f"graph = nk.generators.ErdosRenyiGenerator({nodes}, {16 / nodes}).generate()"
        )
        return job.python(setup, f"nk.{kernel}.run()", skip_per_node * nodes)

    return recipe


def gap(kernel: str, function: str, *options: str) -> Callable[[Job], Program]:
    """On a Kronecker graph of 4 M vertices, as one virtual machine of eight threads."""

    def recipe(job: Job) -> Program:
        assert job.gap is not None
        scale, graph = job.scaled(1 << 22).bit_length() - 1, job.folder / "graph.sg"
        making: list[str | Path] = [job.gap / "converter", "-g", str(scale), "-b", graph]
        if subprocess.run(making, stdout=subprocess.DEVNULL).returncode:
            raise SimulationError(f"{making[0]} could not make a graph")
        command: list[str | Path] = [job.gap / kernel, "-f", graph, *options]
        return Program(command, start_at=function, length=job.length, threads=GAP_THREADS)

    return recipe


class Recipe(NamedTuple):
    prepare: Callable[[Job], Program]
    # A command, a module if pip installs it, or one of GAP's programs.
    need: str
    installer: str
    package: str

    def is_installed(self, gap: Path | None) -> bool:
        if self.installer == GAP:
            return gap is not None and all((gap / it).is_file() for it in (self.need, "converter"))
        find = importlib.util.find_spec if self.installer == "pip" else shutil.which
        return find(self.need) is not None


RECIPES = {
    "cadical": Recipe(cadical, "cadical", "apt", "cadical"),
    "gap-pr": Recipe(gap("pr", "PageRankPullGS", "-n", "1"), "pr", GAP, GAP),
    "gap-bfs": Recipe(gap("bfs", "DOBFS", "-n", "16"), "bfs", GAP, GAP),
    "igraph-colouring": Recipe(colouring, "igraph", "pip", "igraph"),
    "networkit-bfs": Recipe(
        networkit("distance.BFS(graph, 0, False)", 8), "networkit", "pip", "networkit"
    ),
}


def trace_path(folder: Path, name: str) -> Path:
    return folder / f"{name}.clt"


def record_missing(
    names: Iterable[str],
    folder: Path,
    scale: float,
    length: str,
    gap: Path | None,
    *,
    progress: bool,
) -> None:
    """Traces each program that has no trace in `folder` yet. Inputs are shrunk by `scale`."""
    wanted = [name for name in names if not trace_path(folder, name).exists()]
    _require([RECIPES[name] for name in wanted], gap)
    starting = {name: os.environ[name] for name in STARTING_VARIABLES if name in os.environ}
    for number, name in enumerate(wanted, 1):
        if progress:
            print(f"[{number}/{len(wanted)}] tracing {name}", file=sys.stderr)
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            trace = trace_path(Path(scratch), name)
            program = RECIPES[name].prepare(Job(Path(scratch), scale, length, gap))
            program_threads = GAP_THREADS if RECIPES[name].installer == GAP else 1
            summary = record(
                program,
                trace,
                contents=name in WITH_VALUES,
                force=False,
                progress=progress,
                keeps_stdout=False,
                environment=starting | {"OMP_NUM_THREADS": str(program_threads)},
            )
            for warning in summary["warnings"]:
                if warning["code"] == "short-program":
                    raise SimulationError(f"tracing {name}: {warning['message']}")
            trace.replace(trace_path(folder, name))


def _require(recipes: list[Recipe], gap: Path | None) -> None:
    missing: dict[str, set[str]] = {}
    for recipe in recipes:
        if not recipe.is_installed(gap):
            missing.setdefault(recipe.installer, set()).add(recipe.package)
    steps = [
        "build the GAP benchmark suite and name its folder with --gap"
        if tool == GAP
        else f"run `{tool} install {' '.join(sorted(names))}`"
        for tool, names in missing.items()
    ]
    if steps:
        cause = f"first {', and '.join(steps)}; or use --quick"
        raise InputError(f"the full form traces real programs: {cause}")

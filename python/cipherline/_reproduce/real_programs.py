"""Real programs that stand in for the papers' benchmarks: their inputs, and their traces."""

from __future__ import annotations

import importlib.util
import os
import random
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from .._native import InputError, SimulationError
from .._program import Program
from .._traces import record

SEED = 1
# Python calls this function of the C library nowhere else, so it marks where a kernel begins.
MARK = "getppid"
# What a program needs to start. The rest of the environment may be secret.
STARTING_VARIABLES = ("PATH", "LD_LIBRARY_PATH", "PYTHONPATH", "PYTHONHOME", "PYTHONUSERBASE")
# Counter-light's entropy test reads the values of these.
WITH_VALUES = ("cadical", "lemon", "networkit-bfs", "igraph-colouring")


@dataclass(frozen=True)
class Job:
    """What a recipe is given: a folder for its input, and how much to shrink and to record."""

    folder: Path
    scale: float
    length: str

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


def sort(job: Job) -> Program:
    draw = random.Random(SEED)
    count = job.scaled(4_000_000)
    lines = job.write("lines.txt", (f"{draw.getrandbits(64):016x}" for _ in range(count)))
    command = ["sort", "--parallel=1", "--buffer-size=1G", str(lines), "-o", "/dev/null"]
    return Program(command, skip=300 * count, length=job.length)


def sqlite(job: Job) -> Program:
    rows = job.scaled(2_000_000)
    numbers = "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n LIMIT {})"
    command = [
        "sqlite3",
        ":memory:",
        "CREATE TABLE t(key INTEGER PRIMARY KEY, value TEXT);",
        f"{numbers.format(rows)} INSERT INTO t SELECT i, printf('%0100d', i) FROM n;",
        # Nothing else calls the function behind this, so it marks where the look-ups begin.
        "SELECT sqlite_compileoption_used('');",
        f"{numbers.format(rows // 2)} SELECT sum(length("
        f"(SELECT value FROM t WHERE key = i * 2654435761 % {rows}))) FROM n;",
    ]
    return Program(command, start_at="sqlite3_compileoption_used", length=job.length)


def cadical(job: Job) -> Program:
    draw, variables = random.Random(SEED), job.scaled(500_000)

    def clause() -> str:
        chosen = draw.sample(range(1, variables + 1), 3)
        return " ".join(str(variable * draw.choice((-1, 1))) for variable in chosen) + " 0"

    clauses = [clause() for _ in range(3 * variables)]
    formula = job.write("random.cnf", [f"p cnf {variables} {len(clauses)}", *clauses])
    command = ["cadical", "-q", "-n", str(formula)]
    return Program(command, skip=3000 * len(clauses), length=job.length)


def mincostflow(job: Job) -> Program:
    draw, nodes = random.Random(SEED), job.scaled(100_000)
    ends = nodes // 100
    supplies = [f"n {node + 1} 100" for node in range(ends)]
    supplies += [f"n {nodes - node} -100" for node in range(ends)]
    # A costly ring with room for all the flow keeps the problem feasible.
    arcs = [f"a {node + 1} {(node + 1) % nodes + 1} 0 {100 * ends} 10000" for node in range(nodes)]
    for _ in range(22 * nodes):
        tail, head = draw.sample(range(1, nodes + 1), 2)
        arcs.append(f"a {tail} {head} 0 {draw.randint(1, 100)} {draw.randint(1, 1000)}")
    network = job.write("network.min", [f"p min {nodes} {len(arcs)}", *supplies, *arcs])
    command = ["dimacs-solver", "-long", "-q", str(network)]
    return Program(command, skip=3500 * len(arcs), length=job.length)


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


def alexnet(job: Job) -> Program:
    def layer(kind: str, **fields: object) -> list[str]:
        return [f"[{kind}]", *(f"{name}={value}" for name, value in fields.items())]

    def convolution(filters: int, size: int, stride: int = 1) -> list[str]:
        shape = {"filters": filters, "size": size, "stride": stride, "pad": int(stride == 1)}
        return layer("convolutional", **shape, activation="relu")

    pool = layer("maxpool", size=3, stride=2, padding=0)
    dense = layer("connected", output=job.scaled(4096), activation="relu")
    layers = [
        layer("net", batch=1, height=227, width=227, channels=3),
        *[convolution(96, 11, 4), pool, convolution(256, 5), pool],
        *[convolution(384, 3), convolution(384, 3), convolution(256, 3), pool],
        *[dense, dense, layer("connected", output=1000, activation="linear")],
    ]
    network = job.write("alexnet.cfg", (line for lines in layers for line in lines))
    # It reads the clock once the weights are made, before the first inference.
    return Program(["darknet", "speed", network, "1"], start_at="gettimeofday", length=job.length)


class Recipe(NamedTuple):
    prepare: Callable[[Job], Program]
    # A command, or a module if pip installs it.
    need: str
    installer: str
    package: str

    def is_installed(self) -> bool:
        find = importlib.util.find_spec if self.installer == "pip" else shutil.which
        return find(self.need) is not None


RECIPES = {
    "sort": Recipe(sort, "sort", "apt", "coreutils"),
    "sqlite": Recipe(sqlite, "sqlite3", "apt", "sqlite3"),
    "cadical": Recipe(cadical, "cadical", "apt", "cadical"),
    "lemon": Recipe(mincostflow, "dimacs-solver", "apt", "liblemon-utils"),
    "alexnet": Recipe(alexnet, "darknet", "apt", "darknet"),
    "igraph-colouring": Recipe(colouring, "igraph", "pip", "igraph"),
    "networkit-pagerank": Recipe(
        networkit("centrality.PageRank(graph)", 120), "networkit", "pip", "networkit"
    ),
    "networkit-bfs": Recipe(
        networkit("distance.BFS(graph, 0, False)", 8), "networkit", "pip", "networkit"
    ),
}


def trace_path(folder: Path, name: str) -> Path:
    return folder / f"{name}.clt"


def record_missing(
    names: Iterable[str], folder: Path, scale: float, length: str, *, progress: bool
) -> None:
    """Traces each program that has no trace in `folder` yet. Inputs are shrunk by `scale`."""
    wanted = [name for name in names if not trace_path(folder, name).exists()]
    _require([RECIPES[name] for name in wanted])
    starting = {name: os.environ[name] for name in STARTING_VARIABLES if name in os.environ}
    for number, name in enumerate(wanted, 1):
        if progress:
            print(f"[{number}/{len(wanted)}] tracing {name}", file=sys.stderr)
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            trace = trace_path(Path(scratch), name)
            program = RECIPES[name].prepare(Job(Path(scratch), scale, length))
            summary = record(
                program,
                trace,
                contents=name in WITH_VALUES,
                force=False,
                progress=progress,
                keeps_stdout=False,
                environment=starting if name in WITH_VALUES else os.environ,
            )
            for warning in summary["warnings"]:
                if warning["code"] == "short-program":
                    raise SimulationError(f"tracing {name}: {warning['message']}")
            trace.replace(trace_path(folder, name))


def _require(recipes: list[Recipe]) -> None:
    missing: dict[str, set[str]] = {}
    for recipe in recipes:
        if not recipe.is_installed():
            missing.setdefault(recipe.installer, set()).add(recipe.package)
    if missing:
        steps = (f"{tool} install {' '.join(sorted(names))}" for tool, names in missing.items())
        raise InputError(
            f"the full form traces real programs; first run `{' && '.join(steps)}`, or use --quick"
        )

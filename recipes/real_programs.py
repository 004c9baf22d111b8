"""Generates inputs for real programs that stand in for the papers' benchmarks, and traces them.

apt install cadical liblemon-utils sqlite3 && pip install igraph networkit
python recipes/real_programs.py traces/
cipherline compare traces/*.clt --schemes xts,sgx1,sc64
"""

import argparse
import importlib.util
import random
import shutil
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import cipherline
from cipherline import Program

SEED = 1
# Python calls this function of the C library nowhere else, so it marks where a kernel begins.
MARK = "getppid"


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

    def python(self, setup: str, kernel: str) -> Program:
        script = f"import os, random; random.seed({SEED})\n{setup}\nos.{MARK}()\n{kernel}"
        return Program([sys.executable, "-c", script], start_at=MARK, length=self.length)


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
    return job.python(setup, "graph.vertex_coloring_greedy()")


def networkit(kernel: str) -> Callable[[Job], Program]:
    def recipe(job: Job) -> Program:
        nodes = job.scaled(1 << 20)
        setup = (
            f"import networkit as nk; nk.setNumberOfThreads(1); nk.setSeed({SEED}, False)\n"
            f"graph = nk.generators.ErdosRenyiGenerator({nodes}, {16 / nodes}).generate()"
        )
        return job.python(setup, f"nk.{kernel}.run()")

    return recipe


# Each recipe, the program or module that it needs, and how to get that.
RECIPES = {
    "sort": (sort, "sort", "apt install coreutils"),
    "sqlite": (sqlite, "sqlite3", "apt install sqlite3"),
    "cadical": (cadical, "cadical", "apt install cadical"),
    "mincostflow": (mincostflow, "dimacs-solver", "apt install liblemon-utils"),
    "colouring": (colouring, "igraph", "pip install igraph"),
    "pagerank": (networkit("centrality.PageRank(graph)"), "networkit", "pip install networkit"),
    "bfs": (networkit("distance.BFS(graph, 0, False)"), "networkit", "pip install networkit"),
}


def is_installed(need: str, remedy: str) -> bool:
    return bool(importlib.util.find_spec(need) if remedy.startswith("pip") else shutil.which(need))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path, help="gets the inputs and NAME.clt")
    parser.add_argument("--only", nargs="+", choices=RECIPES, default=[*RECIPES])
    parser.add_argument("--scale", type=float, default=1, help="shrinks the inputs, as in 0.1")
    parser.add_argument("--length", default="250M", help="instructions to record")
    options = parser.parse_args()
    needs = [RECIPES[name][1:] for name in options.only]
    if missing := dict.fromkeys(need[1] for need in needs if not is_installed(*need)):
        sys.exit(f"first run: {' && '.join(missing)}")
    options.folder.mkdir(parents=True, exist_ok=True)
    job = Job(options.folder, options.scale, options.length)
    print("| Trace | Instructions | Touched, MiB | Misses per 1,000 | Bytes per instruction |")
    print("|---|--:|--:|--:|--:|")
    for name in options.only:
        trace = options.folder / f"{name}.clt"
        summary = cipherline.trace(RECIPES[name][0](job), trace)
        for warning in summary["warnings"]:
            print(f"warning: {warning['message']}", file=sys.stderr)
        settings = {"llc.size": "8MiB", "l2.prefetchers": "none", "core.count": 64}
        result = cipherline.run(trace, mode="lifetime", settings=settings).to_dict()
        count = summary["instructions"]
        print(
            f"| `{name}` | {count / 1e6:.0f} M | {result['workload']['touched_bytes'] / 2**20:.0f}"
            f" | {1000 * result['caches']['llc']['misses'] / count:.1f}"
            f" | {summary['bytes'] / count:.2f} |",
            flush=True,
        )


if __name__ == "__main__":
    try:
        main()
    except (cipherline.InputError, cipherline.SimulationError) as error:
        sys.exit(str(error))

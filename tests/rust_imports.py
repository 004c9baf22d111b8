"""Finds the import circles among a crate's files: `python tests/rust_imports.py crates/NAME`.

A file depends on the file that defines each item it names, whatever re-exports lie between.
Code under `#[cfg(test)]` is left out. Method calls name no file, so they are not followed.
"""

import re
import sys
from dataclasses import dataclass, field
from pathlib import Path

TOKEN = re.compile(
    r"""//[^\n]* | /\*.*?\*/
    | [bc]?r(?P<fence>\#*)".*?"(?P=fence) | [bc]?"(?:\\.|[^"\\])*" | b?'(?:\\.[^']*|[^'\\])'
    | (?P<code>'?\w+ | :: | \.\. | \S)""",
    re.VERBOSE | re.DOTALL,
)
CLOSING = {"(": ")", "[": "]", "{": "}"}
DEFINING = {"struct", "enum", "union", "trait", "type", "fn", "const", "static"}
ITEMS = DEFINING | {"impl", "mod", "use", "let"}


@dataclass
class Group:
    """What stands between a pair of brackets."""

    bracket: str
    tokens: list


@dataclass(eq=False)
class Module:
    file: Path
    parent: "Module | None"
    children: dict = field(default_factory=dict)
    defined: set = field(default_factory=set)
    imported: dict = field(default_factory=dict)
    globs: list = field(default_factory=list)
    mentioned: list = field(default_factory=list)

    @property
    def root(self):
        return self.parent.root if self.parent else self

    def descendants(self):
        yield self
        for child in self.children.values():
            yield from child.descendants()


def file_graph(crate):
    """Gives {file: {file that it uses: names}}, with paths relative to the crate's `src`."""
    source = Path(crate) / "src"
    root = Module(source / "lib.rs", None)
    scan(root, parse(root.file), source)
    graph = {}
    for module in root.descendants():
        edges = graph.setdefault(module.file.relative_to(source).as_posix(), {})
        for path in module.mentioned:
            match resolve(module, path):
                case (owner, name) if owner.file != module.file:
                    edges.setdefault(owner.file.relative_to(source).as_posix(), set()).add(name)
    return graph


def circles(graph):
    """Gives each largest set of files that all reach one another, as a sorted list."""
    reach = {file: reachable(graph, file) for file in graph}
    tied = {tuple(sorted(other for other in reach[file] if file in reach[other])) for file in graph}
    return [list(files) for files in sorted(tied) if files]


def reachable(graph, start):
    """The files that `start` uses, directly or through others."""
    found, waiting = set(), [start]
    while waiting:
        new = graph[waiting.pop()].keys() - found
        found |= new
        waiting += new
    return found


def describe(graph):
    """Each circle with its edges and the names that cause them; empty if there is none."""
    lines = []
    for files in circles(graph):
        lines.append(f"a circle of {len(files)} files:")
        lines += [
            f"  {file} -> {other}: {', '.join(sorted(graph[file][other]))}"
            for file in files
            for other in files
            if other in graph[file]
        ]
    return "\n".join(lines)


def parse(file):
    stack = [Group("", [])]
    for match in TOKEN.finditer(file.read_text(encoding="utf-8")):
        token = match["code"]
        if token in CLOSING:
            stack.append(Group(token, []))
            stack[-2].tokens.append(stack[-1])
        elif token in CLOSING.values():
            stack.pop()
        elif token:
            stack[-1].tokens.append(token)
    return stack[0].tokens


def is_block(token):
    return isinstance(token, Group) and token.bracket == "{"


def is_name(token):
    return isinstance(token, str) and token.isidentifier()


def without_tests(tokens):
    """Drops each item, field or statement that is marked `#[cfg(test)]`."""
    kept, rest = [], iter(tokens)
    for token in rest:
        if token != Group("[", ["cfg", Group("(", ["test"])]):
            kept.append(token)
            continue
        is_item = False
        for skipped in rest:
            is_item = is_item or (is_name(skipped) and skipped in ITEMS)
            if skipped == ";" or is_block(skipped) or (skipped == "," and not is_item):
                break
    return kept


def scan(module, tokens, folder, is_top=True):
    """Notes what `tokens` define, import and mention. Child modules' files are in `folder`."""
    tokens = ["", "", *without_tests(tokens), "", ""]
    at = 2
    while at < len(tokens) - 2:
        before, token, after = tokens[at - 1 : at + 2]
        end = at + 1
        if isinstance(token, Group):
            # A macro called at the top of a file may define items.
            scan(module, token.tokens, folder, is_top and before == "!")
        elif token == "mod" and is_name(after):
            add_child(module, after, tokens[at + 2], folder)
            end = at + 3
        elif [token, after] == ["papers", "!"] and is_block(tokens[at + 2]):
            # That macro declares a module for each name.
            for name in filter(is_name, tokens[at + 2].tokens):
                add_child(module, name, None, folder)
                module.mentioned.append([name, "register"])
            end = at + 3
        elif token == "use" and after != "<":
            end = tokens.index(";", at)
            is_export = before == "pub" or (tokens[at - 2] == "pub" and isinstance(before, Group))
            add_imports(module, tokens[at + 1 : end], is_export)
        elif token == "macro_rules":
            module.defined.add(tokens[at + 2])
            module.root.imported.setdefault(tokens[at + 2], (module, ["self", tokens[at + 2]]))
            end = at + 3
        elif is_name(token) and is_name(before) and before in DEFINING:
            if is_top:
                module.defined.add(token)
        elif is_name(token) and before not in (".", "::") and after != ":":
            while tokens[end] == "::" and is_name(tokens[end + 1]):
                end += 2
            module.mentioned.append(tokens[at:end:2])
        at = end


def add_child(module, name, body, folder):
    if is_block(body):
        file, tokens = module.file, body.tokens
    else:
        file = folder / f"{name}.rs"
        file = file if file.exists() else folder / name / "mod.rs"
        tokens = parse(file)
    module.children[name] = Module(file, module)
    scan(module.children[name], tokens, folder / name)


def add_imports(module, tokens, is_export, prefix=()):
    """Takes in a list of `use` trees, such as `a::{b, c as d}, e::*`."""
    words = []
    for token in [*tokens, ","]:
        if isinstance(token, Group):
            add_imports(module, token.tokens, is_export, (*prefix, *words))
            words = []
        elif token == "*":
            module.globs.append([*prefix, *words])
            if not is_export:
                module.mentioned.append([*prefix, *words])  # It may be an enum.
            words = []
        elif token == "," and words:
            alias = words[-1] if "as" in words else None
            words = words[:-2] if alias else words
            path = [*prefix] if words == ["self"] else [*prefix, *words]
            module.imported[alias or path[-1]] = (module, path)
            if not is_export:
                module.mentioned.append(path)
            words = []
        elif is_name(token):
            words.append(token)


def resolve(module, path, seen=frozenset()):
    """Gives a module, an item as (its module, its name), or None for what is not in the crate."""
    found = module
    for index, name in enumerate(path):
        if name in ("crate", "super", "self"):
            found = {"crate": found.root, "super": found.parent, "self": found}[name]
            continue
        owner, found = found, look_up(found, name, seen, is_last=index == len(path) - 1)
        is_bound = name in owner.imported or any(is_foreign(owner, it) for it in owner.globs)
        if found is None and index > 0 and not is_bound:
            return owner, name  # A macro defined it.
        if not isinstance(found, Module):
            break
    return found


def is_foreign(module, path):
    return path[0] not in ("crate", "super", "self", *module.children, *module.imported)


def look_up(module, name, seen, is_last):
    if (module, name) in seen:
        return module.children.get(name)
    seen |= {(module, name)}
    # A function may have the name of a module, and only a module can be followed by more.
    if name in module.children and not is_last:
        return module.children[name]
    if name in module.defined:
        return module, name
    if name in module.imported:
        return resolve(*module.imported[name], seen)
    if name in module.children:
        return module.children[name]
    for path in module.globs:
        source = resolve(module, path, seen)
        if isinstance(source, Module) and (found := look_up(source, name, seen, is_last)):
            return found
    return None


if __name__ == "__main__":
    reports = {crate: describe(file_graph(crate)) for crate in sys.argv[1:]}
    for crate, report in reports.items():
        print(f"{crate}: {report or 'no circle'}")
    sys.exit(any(reports.values()))

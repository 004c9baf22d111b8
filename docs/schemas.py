"""Writes the JSON Schemas in python/cipherline/schemas."""

import json
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec
from generated import DOCS, replace
from result_shape import Result

import cipherline

Schema = dict[str, Any]

FOLDER = DOCS.parent / "python/cipherline/schemas"
DIALECT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
TEXT = {"type": "string"}
HEADER = {
    "format_version": {"type": "integer", "description": "Of the file's format."},
    "description": TEXT | {"description": "A line that says what it is."},
}


def schemas() -> dict[str, str]:
    """The text of each, by its file's name."""
    values = {setting["name"]: value_of(setting) for setting in cipherline.list("settings")}
    documents = {
        "scheme": settings_file("scheme", values),
        "system": settings_file("system", values),
        "study": study_file(values),
        "result": {"title": "Cipherline result", **msgspec.json.schema(Result)},
    }
    return {f"{name}.json": f"{laid_out(DIALECT | it)}\n" for name, it in documents.items()}


def value_of(setting: Schema) -> Schema:
    about = {"description": setting["description"], "default": setting["default"]}
    if not (choices := setting["choices"]):
        return about | {"type": ["string", "number"]}
    if "FILE.toml" in setting["description"]:
        return about | TEXT | {"examples": choices}
    bare = [json.loads(it) for it in choices if it.isdigit() or it in ("true", "false")]
    several = {setting["name"]: "+".join(choices[-2:])}
    if refusal(lambda: cipherline.show(settings=several)):
        return about | {"enum": choices + bare}
    one = f"({'|'.join(choices)})"
    return about | TEXT | {"pattern": rf"^{one}(\+{one})*$", "examples": choices}


def settings_file(kind: str, values: dict[str, Schema]) -> Schema:
    extends = TEXT | {"description": f"The {kind} that it starts from: a name, or a file."}
    own = {key: value for key, value in values.items() if belongs(kind, key, value["default"])}
    return {"title": f"Cipherline {kind} file", **tables(HEADER | {"extends": extends} | own)}


def belongs(kind: str, key: str, default: str) -> bool:
    """The core alone knows which kind of file may set a key."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "one.toml")).write_text(f"{key} = {json.dumps(default)}")
        given: Schema = {kind: path}
        return "belongs in" not in refusal(lambda: cipherline.show(**given))


def study_file(values: dict[str, Schema]) -> Schema:
    links = {key: {"$ref": f"#/$defs/{key}"} for key in values}
    scheme = {"anyOf": [TEXT, {"type": "object"}]}
    keys = HEADER | {
        "plugins": one_or_more(TEXT, "Python files, or a library that Cargo built."),
        "workloads": one_or_more(TEXT, "Traces, built-ins and mixes."),
        "schemes": one_or_more(scheme, "Names, files or tables. none is always added."),
        "baseline": scheme | {"description": "The scheme that slowdowns are relative to."},
        "system": TEXT | {"description": "A name or a file."},
        "seeds": list_of({"type": ["integer", "string"]}) | {"description": "Each is run."},
        "settings": {"description": "Of every run.", **tables(links)},
        "vary": {
            "description": "Values for each setting. Every combination runs.",
            **tables({key: one_or_more(links[key], values[key]["description"]) for key in links}),
        },
    }
    required = {"required": ["workloads", "schemes"]}
    return {"title": "Cipherline study file", **tables(keys), **required, "$defs": values}


def list_of(item: Schema) -> Schema:
    return {"type": "array", "items": item, "minItems": 1}


def one_or_more(item: Schema, description: str) -> Schema:
    return {"description": description, "anyOf": [item, list_of(item)]}


def tables(leaves: dict[str, Any]) -> Schema:
    """Dotted keys as TOML nests them. No other key is allowed."""
    sections: dict[str, Schema] = {}
    for key, leaf in leaves.items():
        section, _, rest = key.partition(".")
        sections.setdefault(section, {})[rest] = leaf
    properties = {name: inner.get("") or tables(inner) for name, inner in sections.items()}
    return {"type": "object", "additionalProperties": False, "properties": properties}


def refusal(ask: Callable[[], object]) -> str:
    try:
        ask()
    except cipherline.InputError as error:
        return str(error)
    return ""


def laid_out(value: object, name: str = "", margin: str = "") -> str:
    """A line for each key that is described, so that a change reads well in a diff."""
    is_group = name in ("properties", "$defs", "")
    if not isinstance(value, dict) or not (is_group or "properties" in value):
        return json.dumps(value)
    inner = f"{margin}  "
    lines = [f"{inner}{json.dumps(key)}: {laid_out(it, key, inner)}" for key, it in value.items()]
    return "{\n" + ",\n".join(lines) + f"\n{margin}}}"


if __name__ == "__main__":
    for file_name, text in schemas().items():
        replace(FOLDER / file_name, text.encode())

"""Questions about the nodes of a pydantic core schema."""

import functools
from collections.abc import Iterator, Mapping
from typing import Any

BRANCH = "\0"  # Starts our label of each union member, so that an error's location tells labels from keys.

CLASSES = ("model-fields", "dataclass-args", "typed-dict")
SEQUENCES = ("list", "set", "frozenset", "deque", "generator")
MAPPINGS = ("dict", "ordered-dict", "frozendict", "counter")
# The keys under which a node holds the nodes that validate JSON.
CHILDREN = frozenset({
    "schema", "items_schema", "keys_schema", "values_schema", "extras_schema", "json_schema", "lax_schema",
    "strict_schema", "arguments_schema", "steps", "fields", "choices",
})  # fmt: skip


def is_by_name(key: str, children: Any) -> bool:
    """Whether the children under a key are a mapping from names or tags to nodes, and not one node."""
    return key in ("fields", "choices") and isinstance(children, dict)


def descend(core: Any, definitions: Mapping[str, Any]) -> Iterator[Any]:
    """A node and every node below it. Each definition is entered once."""
    todo, entered = [core], set()
    for node in todo:
        if isinstance(node, (list, tuple)):
            todo += node
        elif isinstance(node, dict):
            yield node
            if (ref := node.get("schema_ref", "")) in definitions and ref not in entered:
                entered.add(ref)
                todo.append(definitions[ref])
            for key in CHILDREN.intersection(node):
                todo.append([*node[key].values()] if is_by_name(key, node[key]) else node[key])


def choices_of(union: Any) -> list[Any]:
    """The members of a union, without their labels."""
    return [choice[0] if isinstance(choice, tuple) else choice for choice in union["choices"]]


def fields_of(core: Any) -> dict[str, Any]:
    """The fields of a class's core schema, by name."""
    while core["type"] not in CLASSES:
        if "schema" not in core:
            return {}
        core = core["schema"]
    fields = core["fields"]
    return fields if isinstance(fields, dict) else {field["name"]: field for field in fields}


def is_required(field: Any) -> bool:
    return bool(
        field.get("required", True) and field.get("init", True) and field["schema"]["type"] != "default"
    )


def aliases_of(field: Any) -> list[str]:
    """A field's validation aliases, but for those that are paths."""
    alias = field.get("validation_alias", [])
    if isinstance(alias, str):
        return [alias]
    return [path[0] for path in alias if isinstance(path, list) and len(path) == 1]


def wire_name(name: str, field: Any) -> str:
    """The name that the JSON Schema gives a field: its first alias that is not a path, else its own."""
    return next(iter(aliases_of(field)), name)


def is_users(function: Any) -> bool:
    """Whether a validator function is a user's, and not pydantic's or ours."""
    while isinstance(function, functools.partial):
        function = function.func
    return (getattr(function, "__module__", None) or "").partition(".")[0] not in ("pydantic", "toolcast")

"""Questions about the nodes of a pydantic core schema."""

import functools
from collections.abc import Iterator, Mapping
from typing import Any

from toolcast._caching import cached_property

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


class Definitions(dict[str, Any]):
    """The definitions in a core schema, by reference."""

    def __init__(self, core: Any) -> None:
        super().__init__((definition["ref"], definition) for definition in core.get("definitions", ()))

    def are_recursive(self) -> bool:
        return any(ref in self._reached_from[ref] for ref in self)

    def unions_below(self, core: Any) -> set[int]:
        """The ids of the unions in a node, and in all that it refers to."""
        refs, unions = _refs_and_unions(core)
        reached = refs.union(*(self._reached_from.get(ref, ()) for ref in refs))
        return unions.union(*(self._contents[ref][1] for ref in reached & self.keys()))

    @cached_property
    def _contents(self) -> dict[str, tuple[set[str], set[int]]]:
        return {ref: _refs_and_unions(definition) for ref, definition in self.items()}

    @cached_property
    def _reached_from(self) -> dict[str, set[str]]:
        reached = {ref: set(refs) for ref, (refs, _) in self._contents.items()}
        for between, beyond in reached.items():  # Warshall's algorithm.
            for refs in reached.values():
                if between in refs:
                    refs |= beyond
        return reached


def _refs_and_unions(core: Any) -> tuple[set[str], set[int]]:
    nodes = list(descend(core, {}))
    refs = {node["schema_ref"] for node in nodes if "schema_ref" in node}
    return refs, {id(node) for node in nodes if node.get("type") == "union"}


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

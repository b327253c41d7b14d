"""Says in a few words what a schema wants, and where in it a name belongs."""

import itertools
from typing import Any

from pydantic_core import to_json

from toolcast._jsonschema import markers, unions, walk
from toolcast._jsonschema.refs import Document
from toolcast._jsonschema.walk import Schema
from toolcast._pydantic.input_schema_generator import OPTION_NAMES

KIND_WORDS = {
    "string": "a string", "integer": "an integer", "number": "a number", "boolean": "true or false",
    "array": "an array", "object": "an object", "null": "null",
}  # fmt: skip
_MAX_OPTIONS = 20
_MAX_FIELDS = 12
_EACH_ITEM = "[]"  # In a place, the step into an array.

_Place = tuple[str, ...]


def expected(schema: Schema, document: Document) -> str:
    """Such as `an array of objects with sku (string) and optionally quantity (integer)`, or `an integer or null`."""
    parts = [part for part in unions.flatten(schema, document) if not unions.is_union(part)]
    return " or ".join(dict.fromkeys(_one_member(part, document) for part in parts)) or "a value"


def _one_member(schema: Schema, document: Document) -> str:
    if (listed := walk.options(schema)) is not None:
        names = {
            as_json(value): f" ({name})" for name, value in reversed(schema.get(OPTION_NAMES, {}).items())
        }
        texts = [text + names.get(text, "") for text in map(as_json, listed[:_MAX_OPTIONS])]
        shown = ", ".join(texts) + ", ..." * (len(listed) > _MAX_OPTIONS)
        return f"one of {shown}" if len(listed) > 1 else shown
    kinds = document.kinds(schema)
    if kinds == walk.KINDS:
        return "a value"
    words = dict(KIND_WORDS)
    if fields := _fields(schema, document):
        words["object"] = f"an object with {fields}"
    if items := _items(schema, document):
        words["array"] = f"an array of {items}"
    if form := "decimal number" if markers.DECIMAL in schema else schema.get("format"):
        words["string"] = f"a string ({form})"
    return " or ".join(words[kind] for kind in _distinct(kinds))


def _distinct(kinds: frozenset[str]) -> list[str]:
    return [kind for kind in KIND_WORDS if kind in kinds and (kind != "integer" or "number" not in kinds)]


def _items(array: Schema, document: Document) -> str:
    if markers.NAMES in array:
        return _listing(list(array[markers.NAMES]))
    if "prefixItems" in array or not isinstance(array.get("items"), dict):
        return ""
    texts = []
    for part in unions.flatten(array["items"], document):
        if fields := _fields(part, document):
            texts.append(f"objects with {fields}")
        elif walk.options(part) is not None:
            texts.append(f"items that are {_one_member(part, document)}")
        elif not unions.is_union(part) and (kinds := document.kinds(part)) != walk.KINDS:
            texts += [f"{kind}s" for kind in _distinct(kinds)]
    return " or ".join(dict.fromkeys(texts))


def _fields(schema: Schema, document: Document) -> str:
    """An object's fields, the required ones first."""
    fields, required = schema.get("properties", {}), schema.get("required", ())
    names = sorted(fields, key=lambda name: name not in required)[:_MAX_FIELDS]
    texts = {name: name + _brief(walk.as_schema(fields[name]), document) for name in names}
    needed = [text for name, text in texts.items() if name in required]
    others = [text for name, text in texts.items() if name not in required]
    (others or needed).extend(["more"] * (len(fields) > _MAX_FIELDS))
    if not others:
        return _listing(needed)
    return f"{', '.join(needed)}{' and ' * bool(needed)}optionally {_listing(others)}"


def _brief(field: Schema, document: Document) -> str:
    """A field's tag or scalar type. An object or an array gets none, as a dialect may send one as the other."""
    if (listed := walk.options(document.resolve(field))) and len(listed) <= 3:
        return f" ({' or '.join(map(as_json, listed))})"
    kinds = document.kinds(field)
    return f" ({' or '.join(_distinct(kinds))})" if kinds and kinds.isdisjoint(("object", "array")) else ""


def _listing(texts: list[str]) -> str:
    return f"{', '.join(texts[:-1])} and {texts[-1]}" if len(texts) > 1 else "".join(texts)


def as_json(value: Any) -> str:
    """A value as a short piece of JSON, or as its type if it is an object or an array."""
    if type(value) in (dict, list):
        return KIND_WORDS[walk.kind_of(value)]
    text = to_json(value[:61] if type(value) is str else value).decode()
    return text if len(text) <= 62 else f"{text[:60]}..."


def where_it_belongs(path: walk.Path, document: Document) -> str | None:
    """For an unknown key that another object of the schema declares: such as `in each item of lines`."""
    sent_in = tuple(_EACH_ITEM if type(step) is int else str(step) for step in path[:-1])
    places = document.answer(_places, document.root).get(str(path[-1]), [])
    if not places or sent_in in places:  # Another member of this union has it.
        return None

    def shared_steps(place: _Place) -> int:
        return len(
            list(itertools.takewhile(lambda pair: pair[0] == pair[1], zip(place, sent_in, strict=False)))
        )

    place = max(places, key=shared_steps)
    if not place:
        return "at the top level"
    name = ".".join(place).replace(f".{_EACH_ITEM}", _EACH_ITEM)
    return f"in each item of {name.removesuffix(_EACH_ITEM)}" if place[-1] == _EACH_ITEM else f"in {name}"


def _places(root: Schema, document: Document) -> dict[str, list[_Place]]:
    """For each declared name, the places of the objects that have it, the shallowest first."""
    places: dict[str, list[_Place]] = {}
    todo: list[tuple[_Place, Schema]] = [((), root)]
    seen = set()
    for place, schema in todo:
        for part in unions.flatten(schema, document):
            for name, field in part.get("properties", {}).items():
                places.setdefault(name, []).append(place)
                if id(field) not in seen:
                    seen.add(id(field))
                    todo.append(((*place, name), walk.as_schema(field)))
            if isinstance(items := part.get("items"), dict) and id(items) not in seen:
                seen.add(id(items))
                todo.append(((*place, _EACH_ITEM), items))
    return places

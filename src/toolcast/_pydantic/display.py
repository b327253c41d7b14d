"""Validated values as JSON for a person to read, with secrets masked.

pydantic's serializer cannot do this: it obeys `exclude=True` and custom serializers, which may hide or change what
will run. So the values are read directly, and the core schema only supplies names and says what is secret.
"""

import base64
import dataclasses
import enum
import math
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Set
from decimal import Decimal
from typing import Any, NamedTuple

from pydantic import AnyUrl, BaseModel
from pydantic_core import PydanticSerializationError, Url, to_json, to_jsonable_python

from toolcast._jsonschema import unions
from toolcast._jsonschema.secrets import MASK, declares_secret, free_key, without_password
from toolcast._jsonschema.walk import key_text
from toolcast._pydantic.compat import is_secret
from toolcast._pydantic.core_schemas import choices_of, fields_of, is_users, wire_name
from toolcast._result import encodable

UNKNOWN: Any = object()  # In place of what was sent, where that cannot be told.
_OMITTED: Any = object()  # In place of what was sent, where nothing was.

_MAX_DEPTH = 250  # More than the JSON parser reads, so only a chain of objects that a validator built is cut.
_WITH_FIELDS = ("model-fields", "dataclass-args", "typed-dict")
_SECRET = {"type": "secret"}


class _Place(NamedTuple):
    """What is known of the place where a value stands."""

    cores: list[Any]  # The core schemas that it may have come through: several, below a union.
    sent: Any
    rebuilt: bool = False  # A user's before validator is above, so `sent` may have had any shape.
    reordered: bool = False  # A user's after validator is above, so items may have moved.


def display(value: Any, core: Any, sent: Any) -> Any:
    """JSON for a value that `core` made of `sent`. What a `default_factory` made is left out."""
    return _Display().show(value, _Place([core], sent))


class _Display:
    def __init__(self) -> None:
        self._definitions: dict[str, Any] = {}
        self._above: set[int] = set()

    def show(self, value: Any, place: _Place) -> Any:
        if value is None:
            return None
        # Most values end here.
        if type(value) in (int, bool, str) and all(map(_is_bare_scalar, place.cores)):
            return encodable(value) if type(value) is str else value
        if hasattr(type(value), "get_secret_value"):
            return MASK
        place = self._unwrapped(value, place)
        if place.cores and all(core is _SECRET for core in place.cores):
            return MASK
        if id(value) in self._above or len(self._above) > _MAX_DEPTH:
            return f"<{type(value).__name__}>"
        self._above.add(id(value))
        try:
            return self._by_type(value, place)
        finally:
            self._above.discard(id(value))

    def _by_type(self, value: Any, place: _Place) -> Any:
        # Loops, since a comprehension would cost deeply nested arguments one more stack frame for each level.
        if isinstance(value, enum.Enum):
            return self.show(value.value, _Place([], place.sent))
        if isinstance(value, BaseModel) and value.__pydantic_root_model__:
            return self.show(value.root, place)  # type: ignore[attr-defined]
        if isinstance(value, (Mapping, BaseModel)) or _is_dataclass(value):
            entries: dict[str, Any] = {}
            for position, (key, key_place, item, item_place) in enumerate(_entries(value, place)):
                name = free_key(key_text(self.show(key, key_place)), entries, position)
                entries[name] = self.show(item, item_place)
            return entries
        if isinstance(value, (list, tuple, deque, Set)):
            items = []
            for item, item_place in _items(value, place):
                items.append(self.show(item, item_place))
            return sorted(items, key=to_json) if isinstance(value, Set) else items
        if (scalar := _scalar(value, place.cores)) is not UNKNOWN:
            return scalar
        # An iterator, or an object that only its own class can read. What it was made from says the most.
        if _is_whole(place.sent):
            return self.show(place.sent, place._replace(sent=UNKNOWN))
        has_text = any("__str__" in vars(cls) for cls in type(value).__mro__[:-1])
        return (
            without_password(encodable(str.__str__(str(value)))) if has_text else f"<{type(value).__name__}>"
        )

    def _unwrapped(self, value: Any, place: _Place) -> _Place:
        """The place with its unions, references and validators replaced by the core schemas inside them."""
        _, sent, rebuilt, reordered = place
        todo, seen, found = list(place.cores), set(), []
        for core in todo:
            if id(core) in seen:
                continue
            seen.add(id(core))
            kind = core.get("type", "argument")  # A named tuple's field has none before pydantic 2.14.
            if kind == "definitions":
                self._definitions |= {definition["ref"]: definition for definition in core["definitions"]}
            if kind.startswith("function-") and is_users(core["function"]["function"]):
                rebuilt, reordered = rebuilt or kind != "function-after", True
            rebuilt |= bool(core.get("custom_init")) or kind == "json"
            if _is_declared_secret(core):
                found.append(_SECRET)
            elif kind == "definition-ref":
                todo.append(self._definitions[core["schema_ref"]])
            elif kind in ("model", "dataclass") and _is_other_class(value, core):
                continue
            elif inner := _wrapped(core):
                todo += inner
            elif kind != "none":
                found.append(core)
        own = getattr(type(value), "__pydantic_core_schema__", None)
        if isinstance(own, dict) and not found and id(own) not in seen:  # A validator or a default made it.
            return self._unwrapped(value, _Place([own], UNKNOWN if sent is not _OMITTED else sent))
        return _Place(found, sent, rebuilt, reordered)


def _is_bare_scalar(core: Any) -> bool:
    """Whether a core schema, or the field around one, says nothing that could make its value a secret."""
    if core.get("metadata") or "serialization" in core:
        return False
    return _is_bare_scalar(core["schema"]) if "schema" in core else core["type"] in ("int", "bool", "str")


def _is_whole(sent: Any) -> bool:
    """Whether this is JSON that the model sent, and not a stand-in for it."""
    return sent not in (UNKNOWN, _OMITTED, None) and not (type(sent) is dict and UNKNOWN in sent.values())


def _wrapped(core: Any) -> list[Any]:
    """The core schemas to which this one hands its whole input."""
    if core.get("type") == "union":
        return choices_of(core)
    if core.get("type") == "tagged-union":
        return list(core["choices"].values())
    inner = [core[key] for key in ("schema", "json_schema", "lax_schema", "arguments_schema") if key in core]
    if core.get("type") == "any":  # `SkipValidation` keeps the declared type only to serialise by it.
        inner.append(core.get("serialization", {}).get("schema"))
    return [part for part in (*inner, *core.get("steps", ())) if isinstance(part, dict)]


def _is_declared_secret(core: Any) -> bool:
    extra = core.get("metadata", {}).get("pydantic_js_extra")
    return is_secret(core) or (isinstance(extra, dict) and declares_secret(extra))


def _is_dataclass(value: Any) -> bool:
    return dataclasses.is_dataclass(type(value))


def _is_other_class(value: Any, core: Any) -> bool:
    is_instance = isinstance(value, BaseModel) or _is_dataclass(value)
    return is_instance and type(value) not in (core["cls"], core.get("generic_origin"))


def _items(value: Any, place: _Place) -> Iterator[tuple[Any, _Place]]:
    sent = place.sent if type(place.sent) is list else None
    moved = isinstance(value, Set) or place.reordered or sent is None or len(sent) != len(value)
    # Where items may have moved, a key counts as sent for each of them if it was sent for any.
    any_item = _OMITTED if place.sent is _OMITTED else UNKNOWN
    if moved and sent and all(type(item) is dict for item in sent):
        any_item = dict.fromkeys((key for item in sent for key in item), UNKNOWN)
    is_named = hasattr(value, "_fields") and not place.rebuilt
    for index, item in enumerate(value):
        cores = [inner for core in place.cores for inner in _item_cores(core, index)]
        if (
            is_named
            and any(map(_has_factory, cores))
            and _is_left_out(index, value._fields[index], place.sent)
        ):
            yield None, place  # The items after it keep their positions.
            continue
        item_sent = sent[index] if sent and not moved else any_item
        yield item, _Place(cores, item_sent, place.rebuilt, place.reordered)


def _is_left_out(index: int, name: str, sent: Any) -> bool:
    return (type(sent) is list and index >= len(sent)) or (type(sent) is dict and name not in sent)


def _item_cores(core: Any, index: int) -> list[Any]:
    if core["type"] in ("named-tuple", "arguments"):  # Before pydantic 2.14, a named tuple is a call.
        return list(core.get("fields") or core["arguments_schema"])[index : index + 1]
    items = core.get("items_schema", [])
    return [items] if isinstance(items, dict) else items[index : index + 1] or items[-1:]


def _entries(value: Any, place: _Place) -> Iterator[tuple[Any, _Place, Any, _Place]]:
    """Each key, by the name that the model sees, and each value of a class or a mapping, with their places."""
    held = _attributes(value)
    classes = _classes(value, held, place.cores)
    fields = [fields_of(core) for core in classes]
    sent = place.sent if type(place.sent) is dict else {}
    unsent = (
        _OMITTED if place.sent is _OMITTED or (type(place.sent) is dict and not place.rebuilt) else UNKNOWN
    )
    for name, field in fields[0].items() if fields else ():
        if field.get("init_only") and wire_name(name, field) in sent:  # An `InitVar` is used, but not kept.
            held[name] = sent[wire_name(name, field)]
    keys = _Place([core["keys_schema"] for core in place.cores if "keys_schema" in core], UNKNOWN)
    others = [core[key] for core in place.cores for key in ("values_schema", "extras_schema") if key in core]
    by_name = isinstance(value, BaseModel) and value.model_config.get("validate_by_alias") is False
    hides_text = _hides_text(value, held)
    extra = getattr(value, "__pydantic_extra__", None) or {}
    for position, (name, item) in enumerate([*held.items(), *extra.items()]):
        declared = [each[name] for each in fields if name in each and position < len(held)]
        names = _accepted_names(name, declared[0]) if declared else [name]
        item_sent = next((sent[key] for key in names if key in sent), unsent if declared else UNKNOWN)
        if declared and _is_unset(value, name, item_sent) and _has_factory(declared[0]):
            continue
        cores = declared or _fields_that_accept(name, fields) or others  # An extra key may be a second alias.
        if hides_text and type(item) in (str, bytes):
            cores = [_SECRET]
        key = wire_name(name, declared[0]) if declared and not by_name else name
        yield key, keys, item, _Place(cores, item_sent, place.rebuilt, place.reordered)


def _attributes(value: Any) -> dict[Any, Any]:
    if isinstance(value, BaseModel):
        return {name: item for name, item in vars(value).items() if name in type(value).model_fields}
    if isinstance(value, Mapping):
        return dict(value)
    names = [field.name for field in dataclasses.fields(value) if field.init]
    return {name: getattr(value, name) for name in names if hasattr(value, name)}


def _classes(value: Any, held: dict[Any, Any], cores: list[Any]) -> list[Any]:
    """The core schemas whose fields these may be. A dict does not say which `TypedDict` of a union it is."""
    classes = [core for core in cores if core["type"] in _WITH_FIELDS]
    if len(cores) < 2 or not classes or not isinstance(value, Mapping):
        return classes
    outlines = {at: _outline(core) for at, core in enumerate(classes)}
    return [classes[at] for at in unions.pick(held, outlines)]


def _outline(core: Any) -> unions.Outline:
    fields = fields_of(core)
    tags = {
        name: field["schema"]["expected"] for name, field in fields.items() if "expected" in field["schema"]
    }
    required = frozenset(name for name, field in fields.items() if field.get("required"))
    return unions.Outline(frozenset(fields), required, tags, closed=True)


def _fields_that_accept(key: Any, classes: list[dict[str, Any]]) -> list[Any]:
    return [
        field for fields in classes for name, field in fields.items() if key in _accepted_names(name, field)
    ]


def _accepted_names(name: str, field: Any) -> list[Any]:
    alias = field.get("validation_alias", name)
    paths = [[alias]] if isinstance(alias, str) else alias if isinstance(alias[0], list) else [alias]
    return [*(path[0] for path in paths), name]


def _is_unset(owner: Any, name: str, sent: Any) -> bool:
    return name not in owner.model_fields_set if isinstance(owner, BaseModel) else sent is _OMITTED


def _has_factory(field: Any) -> bool:
    while "schema" in field and "default_factory" not in field and field.get("type") != "model":
        field = field["schema"]
    return "default_factory" in field


def _hides_text(value: Any, held: dict[Any, Any]) -> bool:
    """A model that hides its input in errors, and has no secret field, may keep a secret in any of its text."""
    hides = isinstance(value, BaseModel) and value.model_config.get("hide_input_in_errors")
    return bool(hides) and not any(hasattr(type(item), "get_secret_value") for item in held.values())


def _scalar(value: Any, cores: list[Any]) -> Any:
    """The JSON for a value that holds no others, or `UNKNOWN`."""
    if isinstance(value, str):
        text = encodable(str.__str__(value))
        is_url = any(core["type"] in ("url", "multi-host-url") for core in cores)
        return without_password(text) if is_url else text
    if isinstance(value, (bytes, bytearray)):
        try:
            return value.decode()
        except UnicodeDecodeError:
            return base64.b64encode(value).decode()
    if isinstance(value, (AnyUrl, Url)):
        return without_password(str(value))
    # pydantic's DSNs have no public base.
    if hasattr(type(value), "hosts") and hasattr(type(value), "scheme"):
        return without_password(str(value), several_hosts=True)
    if isinstance(value, Decimal):
        return format(value, "f") if abs(value.adjusted()) < 100 else str(value)
    if isinstance(value, float) and not math.isfinite(value):
        return to_json(value).decode()
    if isinstance(value, Iterable):  # pydantic would use up an iterator.
        return UNKNOWN
    try:
        return to_jsonable_python(value)
    except PydanticSerializationError:
        return UNKNOWN

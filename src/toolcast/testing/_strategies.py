"""A Hypothesis strategy for JSON that fits a schema. Only `toolcast.testing` imports it.

It aims at the schema and may miss an exotic keyword; the caller validates what it draws.
"""

import datetime as dt
import math
import re
from decimal import Decimal
from typing import Any

from hypothesis import strategies as st
from pydantic import TypeAdapter
from pydantic_core import to_json, to_jsonable_python

from toolcast._jsonschema import markers, unions, walk
from toolcast._jsonschema.normalize import is_unusual, normalize
from toolcast._jsonschema.refs import Document
from toolcast._jsonschema.unions import Chosen
from toolcast._jsonschema.walk import Schema


def _versioned(uuid: Any, version: int) -> str:
    return f"{str(uuid)[:14]}{version}{str(uuid)[15:]}"


_DEPTH = 5  # Below this, values are as small as their schema allows, which ends recursion.
_TEXT = st.characters(exclude_categories=["Cs"])
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_WORD = st.text("abcdefghijklmnopqrstuvwxyz", min_size=1, max_size=8)
_ZONES = st.sampled_from([dt.UTC, dt.timezone(dt.timedelta(hours=5, minutes=30))])
_ADDRESSES = {"ipv4": st.ip_addresses(v=4), "ipv6": st.ip_addresses(v=6), "ipvany": st.ip_addresses()}
_FORMATS: dict[str, st.SearchStrategy[Any]] = {
    "uuid": st.uuids(),
    **{f"uuid{n}": st.builds(_versioned, st.uuids(version=4), st.just(n)) for n in range(1, 9)},
    # A lone address is also a network and an interface.
    **{
        name + form: each
        for name, each in _ADDRESSES.items()
        for form in ("", "address", "network", "interface")
    },
    "fraction": st.fractions().map(str),
    "email": _WORD.map("{}@example.com".format),
    "name-email": _WORD.map("{0} <{0}@example.com>".format),
    "zoneinfo": st.sampled_from(["UTC", "Asia/Tokyo"]),
    "hex": st.binary(max_size=8).map(bytes.hex),
    **dict.fromkeys(("base64", "base64url"), st.sampled_from(["", "YQ==", "dG9vbA=="])),
}
_MOMENTS: dict[str, Any] = {
    "date": (dt.date, st.dates),
    "date-time": (dt.datetime, st.datetimes),
    "time": (dt.time, st.times),
    "duration": (dt.timedelta, st.timedeltas),
}
_SCALARS = st.none() | st.booleans() | st.integers() | st.floats(-1e15, 1e15) | st.text(_TEXT, max_size=8)
_ANYTHING = st.recursive(
    _SCALARS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(_WORD, inner, max_size=2),
    max_leaves=4,
)


def draw_instance(draw: st.DrawFn, schema: Schema, document: Document, depth: int = 0) -> Any:
    """JSON for a part of a document. Each value of a Python union is `Chosen`."""
    schema = document.resolve(schema)
    # A user's validator may take little else than what its author wrote down.
    if isinstance(examples := schema.get("examples"), list) and examples and draw(st.booleans()):
        return draw(st.sampled_from(examples))
    if "type" in schema and walk.members(schema):
        shared = {key: value for key, value in schema.items() if key not in ("anyOf", "oneOf")}
        variant = document.resolve(_member(draw, schema, document, depth))
        return draw_instance(draw, walk.merge(shared, variant), document, depth)
    schema = (
        normalize(schema, document, root=depth == 0) if document.foreign or is_unusual(schema) else schema
    )
    if listed := walk.options(schema):
        return draw(st.sampled_from(listed))
    if walk.members(schema):
        member = _member(draw, schema, document, depth)
        value = draw_instance(draw, member, document, depth)
        return Chosen(member[markers.CHOICE].position, value) if markers.CHOICE in member else value
    if schema.get("type") == "object":
        return _object(draw, schema, document, depth + 1)
    if schema.get("type") == "array":
        least = schema.get("minItems", 0)
        most = min(schema.get("maxItems", math.inf), max(least + 2, len(schema.get("prefixItems", ()))))
        size = least if depth > _DEPTH else draw(st.integers(least, most))
        return [draw_instance(draw, walk.item_schema(schema, at), document, depth + 1) for at in range(size)]
    if "contentSchema" in schema:
        return to_json(
            unions.unchoose(draw_instance(draw, schema["contentSchema"], document, depth))
        ).decode()
    return draw(_scalars(schema))


def _member(draw: st.DrawFn, union: Schema, document: Document, depth: int) -> Schema:
    # Hypothesis favours the first, so that must be one that ends a recursive type.
    members = sorted(walk.members(union), key=lambda member: _height(member, document, frozenset()))
    return members[0] if depth > _DEPTH else draw(st.sampled_from(members))


def _height(schema: Schema, document: Document, above: frozenset[int]) -> float:
    """How deep the smallest instance nests."""
    if id(schema) in above or len(above) > 2 * _DEPTH:
        return math.inf
    above, schema = above | {id(schema)}, document.resolve(schema)
    if members := walk.members(schema):
        return min(_height(member, document, above) for member in members)
    parts = [walk.property_schema(schema, name) for name in schema.get("required", ())]
    parts += [walk.item_schema(schema, at) for at in range(min(schema.get("minItems", 0), 9))]
    return 1 + max((_height(part, document, above) for part in parts), default=0)


def _object(draw: st.DrawFn, schema: Schema, document: Document, depth: int) -> dict[str, Any]:
    required = schema.get("required", ())
    names = [
        n for n in schema.get("properties", ()) if n in required or (depth <= _DEPTH and draw(st.booleans()))
    ]
    if schema.get("additionalProperties", "properties" not in schema) is not False:
        least = schema.get("minProperties", 0)
        named = {"anyOf": [{"type": "string", "pattern": p} for p in schema.get("patternProperties", ())]}
        keys = schema.get(markers.KEY) or (named if named["anyOf"] else _as_string(schema, document))
        for _ in range(least if depth > _DEPTH else draw(st.integers(least, least + 2))):
            names.append(walk.key_text(unions.unchoose(draw_instance(draw, keys, document, depth))))
    return {name: draw_instance(draw, walk.property_schema(schema, name), document, depth) for name in names}


def _as_string(mapping: Schema, document: Document) -> Schema:
    return {**document.resolve(walk.as_schema(mapping.get("propertyNames"))), "type": "string"}


def _scalars(schema: Schema) -> st.SearchStrategy[Any]:
    kind = schema.get("type")
    if kind == "string":
        return _strings(schema)
    if kind not in ("integer", "number"):
        return st.booleans() if kind == "boolean" else st.none() if kind == "null" else _ANYTHING
    low = schema.get("minimum", schema.get("exclusiveMinimum"))
    high = schema.get("maximum", schema.get("exclusiveMaximum"))
    if kind == "number" and "multipleOf" not in schema:
        return st.floats(low, high, allow_nan=False, allow_infinity=False)
    return _multiples(low, high, schema.get("multipleOf", 1)).map(int if kind == "integer" else float)


def _multiples(low: Any, high: Any, step: Any) -> st.SearchStrategy[Decimal]:
    step = Decimal(str(step))
    least = None if low is None else math.ceil(Decimal(str(low)) / step)
    most = None if high is None else math.floor(Decimal(str(high)) / step)
    return st.integers(least, most).map(lambda count: count * step)


def _strings(schema: Schema) -> st.SearchStrategy[Any]:
    limits, form = schema.get(markers.WORDED, {}), schema.get("format", "").removesuffix("-local")
    low, high = limits.get("ge", limits.get("gt")), limits.get("le", limits.get("lt"))
    if markers.DECIMAL in schema:
        step = limits.get("multiple_of", Decimal(1).scaleb(-limits.get("decimal_places", 2)))
        return _multiples(low, high, step).map("{:f}".format)
    if form in _MOMENTS:
        return _moments(form, low, high, limits.get("tz_constraint"))
    if form.endswith("uri"):
        schemes = st.sampled_from(limits.get("allowed_schemes") or ["https"])
        return st.builds("{}://example.com/{}".format, schemes, _WORD)
    if form in _FORMATS:
        return _FORMATS[form].map(to_jsonable_python)
    if "pattern" in schema:
        # Python has no `\p{L}`. Its `\d` and `\w` take more than other engines', unless held to ASCII.
        pattern = re.sub(
            r"\\p\{(\w)(\w?)\}", lambda p: {"N": r"\d", "Lu": "A"}.get(p[1] + p[2], "a"), schema["pattern"]
        )
        flags = re.ASCII if pattern.isascii() and "\\u" not in pattern else 0
        return st.from_regex(re.compile(pattern, flags), fullmatch=True).filter(
            lambda text: not _SURROGATE.search(text)
        )
    least = schema.get("minLength", 0)
    return st.text(_TEXT, min_size=least, max_size=min(schema.get("maxLength", math.inf), least + 12))


def _moments(form: str, low: Any, high: Any, zone: Any) -> st.SearchStrategy[Any]:
    cls, strategy = _MOMENTS[form]
    ends = {
        name: TypeAdapter(cls).validate_python(end)
        for name, end in (("min_value", low), ("max_value", high))
        if end is not None
    }
    if cls in (dt.datetime, dt.time):
        zones = st.none() if zone == "naive" else _ZONES if zone else st.none() | _ZONES
        own = next((end.tzinfo for end in ends.values()), None)
        ends = {name: end.replace(tzinfo=None) for name, end in ends.items()}
        ends["timezones"] = st.just(own) if own else zones
    return st.builds(to_jsonable_python, strategy(**ends))

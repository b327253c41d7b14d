"""A Hypothesis strategy for JSON that fits a schema. Only `toolcast.testing` imports it.

It aims at the schema and may miss an exotic keyword; the caller validates what it draws.
"""

import datetime
import math
from typing import Any

from hypothesis import strategies as st
from pydantic_core import to_jsonable_python

from toolcast._schema import walk
from toolcast._schema.walk import Chosen, Document, Schema, key_text

_DEPTH = 6  # Below this, values are as small as their schema allows, which ends recursion.
_TEXT = st.characters(exclude_categories=["Cs"])
_ZONES = st.sampled_from([None, datetime.UTC, datetime.timezone(datetime.timedelta(hours=5, minutes=30))])
_WORD = st.from_regex(r"[a-z]{1,8}", fullmatch=True)
_FORMATS: dict[str, st.SearchStrategy[Any]] = {
    "date": st.dates(),
    "date-time": st.datetimes(timezones=_ZONES),
    "time": st.times(),
    "duration": st.timedeltas(datetime.timedelta(days=-9999), datetime.timedelta(days=9999)),
    "uuid": st.uuids(),
    "uuid4": st.uuids(version=4),
    "uuid1": st.uuids(version=1),
    "ipv4": st.ip_addresses(v=4),
    "ipv6": st.ip_addresses(v=6),
    "ipvanyaddress": st.ip_addresses(),
    "fraction": st.fractions().map(str),
    "email": _WORD.map("{}@example.com".format),
    "uri": _WORD.map("https://example.com/{}".format),
}
_DECIMALS = st.one_of(
    st.decimals(0, 1000, places=2), st.integers(-99, 99).map(str), st.decimals(-(10**20), 10**20, places=5)
)
_SCALARS = st.none() | st.booleans() | st.integers() | st.floats(-1e15, 1e15) | st.text(_TEXT, max_size=8)
_ANYTHING = st.recursive(
    _SCALARS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(_WORD, inner, max_size=2),
    max_leaves=4,
)


def instances(document: Document) -> st.SearchStrategy[Any]:
    @st.composite
    def instance(draw: st.DrawFn) -> Any:
        return _draw(draw, document.root, document, 0)

    return instance()


def _draw(draw: st.DrawFn, schema: Schema, document: Document, depth: int) -> Any:
    schema = document.resolve(schema)
    if (listed := walk.options(schema)) is not None:
        return draw(st.sampled_from(listed))
    if alternatives := walk.members(schema):
        leaves = [m for m in alternatives if document.kinds(m).isdisjoint(("object", "array"))]
        member = draw(st.sampled_from(leaves if leaves and depth > _DEPTH else alternatives))
        shared = {key: value for key, value in schema.items() if key not in ("anyOf", "oneOf")}
        value = _draw(
            draw,
            walk.merge(shared, document.resolve(member)) if "type" in schema else member,
            document,
            depth,
        )
        return Chosen(member[walk.CHOICE].position, value) if walk.CHOICE in member else value
    kind = schema.get("type") or ("object" if "properties" in schema else None)
    kind = draw(st.sampled_from(kind)) if isinstance(kind, list) else kind
    if kind == "object":
        return _object(draw, schema, document, depth + 1)
    if kind == "array":
        least = schema.get("minItems", 0)
        most = min(schema.get("maxItems", math.inf), max(least, len(schema.get("prefixItems", ())), 3))
        size = least if depth > _DEPTH else draw(st.integers(least, most))
        return [_draw(draw, walk.item_schema(schema, at), document, depth + 1) for at in range(size)]
    return draw(_scalar(kind, schema))


def _object(draw: st.DrawFn, schema: Schema, document: Document, depth: int) -> dict[str, Any]:
    required = schema.get("required", ())
    names = [
        n for n in schema.get("properties", ()) if n in required or (depth <= _DEPTH and draw(st.booleans()))
    ]
    if schema.get("additionalProperties", "properties" not in schema) is not False:
        least = schema.get("minProperties", 0)
        keys = schema.get(walk.KEY) or {**document.resolve(schema.get("propertyNames", {})), "type": "string"}
        count = least if depth > _DEPTH else draw(st.integers(least, least + 2))
        names += [key_text(walk.unchoose(_draw(draw, keys, document, depth))) for _ in range(count)]
    return {name: _draw(draw, walk.property_schema(schema, name), document, depth) for name in names}


def _scalar(kind: str | None, schema: Schema) -> st.SearchStrategy[Any]:
    if kind == "string":
        if walk.DECIMAL in schema:
            return _DECIMALS.map(str)
        if schema.get("format") in _FORMATS:
            return _FORMATS[schema["format"]].map(to_jsonable_python)
        if "pattern" in schema:
            return st.from_regex(schema["pattern"], fullmatch=True, alphabet=st.characters(codec="ascii"))
        least = schema.get("minLength", 0)
        return st.text(_TEXT, min_size=least, max_size=min(schema.get("maxLength", math.inf), least + 12))
    if kind in ("integer", "number"):
        low = schema.get("minimum", schema.get("exclusiveMinimum"))
        high = schema.get("maximum", schema.get("exclusiveMaximum"))
        step = schema.get("multipleOf", 1)
        if kind == "number" and "multipleOf" not in schema:
            return st.floats(low, high, allow_nan=False, allow_infinity=False)
        ends = (
            None if low is None else math.ceil(low / step),
            None if high is None else math.floor(high / step),
        )
        return st.integers(*ends).map(lambda count: count * step)
    return {"boolean": st.booleans(), "null": st.none()}.get(kind or "", _ANYTHING)

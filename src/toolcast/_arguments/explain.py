"""Turns a validator's errors into short problems: the path, what was expected, and what came."""

import itertools
from collections.abc import Iterable
from typing import Any, NamedTuple, NotRequired, TypedDict

from pydantic_core import ValidationError, to_json

from toolcast._arguments.parse import MAX_PROBLEMS, Problem, Refused
from toolcast._arguments.redact import holds_secret, may_be_secret
from toolcast._jsonschema import markers, walk
from toolcast._jsonschema.refs import Document, named_fields
from toolcast._jsonschema.walk import Path, Schema
from toolcast._pydantic.core_schemas import BRANCH
from toolcast._pydantic.strict_scalars import A_DATE

MAX_FAULTS = 100
_ABSENT: Any = object()
_WORDS = {
    "string": "a string", "integer": "an integer", "number": "a number", "boolean": "true or false",
    "array": "an array", "object": "an object", "null": "null",
}  # fmt: skip
# How the names of pydantic's error types end, and below, how they begin.
_WRONG_TYPE = ("_type", "literal_error", "enum", "none_required")
_ABOUT_NAMES = ("missing", "extra_forbidden", "unexpected_keyword_argument")


class Fault(TypedDict):
    """One error from either validator, in pydantic's form and with one of its error types."""

    type: str
    loc: Path
    msg: str
    input: NotRequired[Any]


class _Place(NamedTuple):
    fault: Fault
    path: Path
    value: Any
    schema: Schema
    parent: Schema
    branches: tuple[tuple[Path, Any], ...]  # The union members that led here.
    secret: bool


def faults_of(error: ValidationError) -> list[Fault]:
    return error.errors(include_url=False, include_context=False)  # type: ignore[return-value]


def nearest(name: str, names: Iterable[str]) -> str:
    """A sentence that offers the nearest of `names`, or lists them."""
    import difflib

    known = {known.lower(): known for known in names}
    if close := difflib.get_close_matches(name[:100].lower(), known, n=1):
        return f"Did you mean {known[close[0]]}?"
    listed = ", ".join(itertools.islice(known.values(), 20)) + ", ..." * (len(known) > 20)
    return f"Choose from: {listed}." if known else "Leave it out."


def explain(faults: list[Fault], arguments: Any, document: Document) -> Refused:
    """The refusal for these faults. Only the first `MAX_FAULTS` are looked at, however many there are."""
    places = [_locate(fault, arguments, document) for fault in faults[:MAX_FAULTS]]
    problems: list[Problem] = []
    for place in _likeliest(places) if len(places) > 1 else places:
        if (problem := (place.path, _word(place, document))) not in problems:
            problems.append(problem)
            if len(problems) > MAX_PROBLEMS:
                break
    return Refused(problems[:MAX_PROBLEMS], len(problems) + len(faults) - len(places))


def explain_unseen(faults: list[Fault], document: Document) -> Refused:
    """`explain`, for a validation whose input is not at hand."""
    problems: list[Problem] = []
    for fault in faults[:MAX_PROBLEMS]:
        path = fault["loc"]
        schema = (path and walk.property_schema(document.root, str(path[0]))) or document.root
        problems.append((path, _message(fault, holds_secret(schema, document))))
    return Refused(problems, len(faults))


def _message(fault: Fault, secret: bool) -> str:
    if secret and fault["type"] in ("value_error", "assertion_error"):
        return "this value is not accepted"  # The message may quote the value.
    message = fault["msg"].removeprefix("Value error, ").replace("Input should be", "expected", 1)
    return message.replace("a valid date or datetime", A_DATE, 1)


def _locate(fault: Fault, arguments: Any, document: Document) -> _Place:
    """Follow an error's location through the arguments and the schema, dropping union labels."""
    kind = fault["type"]
    path: Path = ()
    branches: tuple[tuple[Path, Any], ...] = ()
    schema = parent = whole = document.root
    value, secret = arguments, False
    for step in fault["loc"]:
        secret |= markers.SECRET in schema
        if "type" not in schema or "$ref" in schema or "allOf" in schema:
            schema = _narrow(schema, value, document)
            secret |= markers.SECRET in schema
        if "type" not in schema:
            tag = schema.get(markers.TAGGED)
            if tag and len(named := _fitting({tag: step}, schema, document)) == 1:
                schema = named[0]
                continue
            # The value may have been meant for another member, which keeps it secret.
            secret |= document.answer(holds_secret, schema)
        if type(step) is str and step.startswith(BRANCH) and step[1:].isdigit():
            branches += ((path, step),)
            schema = document.member_at(schema, int(step[1:]))
            continue
        if markers.TAGGED in schema:
            schema = next(iter(_fitting(value, schema, document)), {})
            continue
        if step == "[key]":
            path, value, whole = (*path, step), path[-1], parent.get("propertyNames", {})
            break
        if type(value) is dict:
            parent = document.answer(named_fields, schema) if markers.NAMES in schema else schema
            value, schema = value.get(step, _ABSENT), walk.property_schema(parent, str(step))
            if step not in parent.get("properties", (step,)):
                secret |= may_be_secret(str(step), parent, document)
        elif type(value) is list and isinstance(step, int):
            value, schema = value[step] if step < len(value) else _ABSENT, walk.item_schema(schema, step)
        elif type(value) is list and kind.startswith("missing"):
            value, schema = _ABSENT, {}
        else:
            continue
        path, whole = (*path, step), schema
    secret = secret or document.answer(holds_secret, whole)
    return _Place(fault, path, value, whole, parent, branches, secret)


def _fitting(value: Any, union: Schema, document: Document) -> list[Schema]:
    return [m for m in walk.members(union) if type(value) is dict and document.tags_fit(value, m)]


def _narrow(schema: Schema, value: Any, document: Document) -> Schema:
    """Step into an optional, which adds nothing to an error's location."""
    schema = document.resolve(schema)
    while markers.TAGGED not in schema and "type" not in schema:
        inner = [
            m
            for m in walk.members(schema)
            if markers.CHOICE not in m and walk.kind_of(value) in document.kinds(m)
        ]
        if len(inner) != 1 or document.resolve(inner[0]) is schema:
            break
        schema = document.resolve(inner[0])
    return schema


def _likeliest(places: list[_Place], depth: int = 0) -> list[_Place]:
    """Of each union, keep the errors of the member that came closest."""
    kept = []
    for union, group in itertools.groupby(
        places, lambda p: p.branches[depth][0] if p.branches[depth:] else None
    ):
        if union is None:
            kept += list(group)
            continue
        by_member = itertools.groupby(group, lambda p: p.branches[depth])
        tries = [_likeliest(list(errors), depth + 1) for _, errors in by_member]
        kept += min(
            tries, key=lambda t: (t[0].path == union and t[0].fault["type"].endswith(_WRONG_TYPE), len(t))
        )
    return kept


def _word(place: _Place, document: Document) -> str:
    fault, path, value, schema, parent, _, secret = place
    if (kind := fault["type"]).startswith(_ABOUT_NAMES):
        if kind.startswith("missing"):
            return f"missing; expected {document.answer(_expected, schema)}"
        return f"unknown name. {nearest(str(path[-1]), parent.get('properties', ()))}"
    if kind.endswith(_WRONG_TYPE) and schema and "contentSchema" not in schema:
        text = f"expected {document.answer(_expected, schema)}"
    else:
        text = _message(fault, secret) or "this value is not accepted"
    return text if value is _ABSENT else f"{text[:400]}; got {_shown(value, secret)}"


def _expected(schema: Schema, document: Document, depth: int = 0) -> str:
    schema = document.resolve(schema)
    if (listed := walk.options(schema)) is not None:
        shown = ", ".join(_shown(option, False) for option in listed[:20]) + ", ..." * (len(listed) > 20)
        return f"one of {shown}" if len(listed) > 1 else shown
    if "type" not in schema and walk.members(schema) and depth < 5:
        return " or ".join(
            dict.fromkeys(_expected(member, document, depth + 1) for member in walk.members(schema))
        )
    kinds = document.kinds(schema)
    if kinds == walk.KINDS:
        return "a value"
    words = " or ".join(
        word
        for kind, word in _WORDS.items()
        if kind in kinds and (kind != "integer" or "number" not in kinds)
    )
    form = "decimal number" if markers.DECIMAL in schema else schema.get("format")
    return f"{words} ({form})" if form else words


def _shown(value: Any, secret: bool) -> str:
    if secret or type(value) in (dict, list):
        return _WORDS[walk.kind_of(value)]
    text = to_json(value[:61] if type(value) is str else value).decode()
    return text if len(text) <= 62 else f"{text[:60]}..."

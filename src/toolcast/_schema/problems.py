"""Turns a validator's errors into short problems: the path, what was expected, and what came."""

import difflib
import itertools
from collections.abc import Iterable
from typing import Any, NamedTuple

from pydantic_core import ValidationError, to_json

from toolcast._schema import walk
from toolcast._schema.parse import MAX_PROBLEMS, Problem, Refused
from toolcast._schema.present import holds_secret
from toolcast._schema.repair import named_fields
from toolcast._schema.tighten import BRANCH
from toolcast._schema.walk import Document, Path, Schema

MAX_FAULTS = 100
_ABSENT: Any = object()
_WORDS = {
    "string": "a string", "integer": "an integer", "number": "a number", "boolean": "true or false",
    "array": "an array", "object": "an object", "null": "null",
}  # fmt: skip
_WRONG_TYPE = ("_type", "literal_error", "enum", "none_required")


class Fault(NamedTuple):
    """One error, from either validator. `kind` is one of pydantic's error types."""

    kind: str
    location: Path
    message: str


class _Place(NamedTuple):
    path: Path
    value: Any
    schema: Schema
    parent: Schema
    branches: tuple[tuple[Path, Any], ...]  # The union members that led here.
    secret: bool


def faults_of(error: ValidationError) -> Iterable[Fault]:
    details = error.errors(include_url=False, include_context=False, include_input=False)
    return (Fault(detail["type"], detail["loc"], detail["msg"]) for detail in details)


def nearest(name: str, names: Iterable[str]) -> str:
    """A sentence that offers the nearest of `names`, or lists them."""
    known = {known.lower(): known for known in names}
    if close := difflib.get_close_matches(name[:100].lower(), known, n=1):
        return f"Did you mean {known[close[0]]}?"
    listed = ", ".join(itertools.islice(known.values(), 20)) + ", ..." * (len(known) > 20)
    return f"Choose from: {listed}." if known else "Leave it out."


def explain(faults: Iterable[Fault], total: int, arguments: Any, document: Document) -> Refused:
    """The refusal for these faults. Only the first `MAX_FAULTS` are looked at, however many there are."""
    found = [(fault, _locate(fault, arguments, document)) for fault in itertools.islice(faults, MAX_FAULTS)]
    problems = list(
        dict.fromkeys(
            Problem(place.path, _word(fault, place, document)) for fault, place in _likeliest(found)
        )
    )
    return Refused(problems[:MAX_PROBLEMS], len(problems) + total - len(found))


def explain_unseen(faults: Iterable[Fault], total: int, document: Document) -> Refused:
    """`explain`, for a validation whose input is not at hand."""
    problems = []
    for fault in itertools.islice(faults, MAX_PROBLEMS):
        schema = (
            walk.property_schema(document.root, str(fault.location[0])) if fault.location else document.root
        )
        problems.append(Problem(fault.location, _message(fault, holds_secret(schema, document))))
    return Refused(problems, total)


def _message(fault: Fault, secret: bool) -> str:
    if secret and fault.kind in ("value_error", "assertion_error"):
        return "this value is not accepted"  # The message may quote the value.
    return fault.message.removeprefix("Value error, ").replace("Input should be", "expected", 1)


def _locate(fault: Fault, value: Any, document: Document) -> _Place:
    """Follow an error's location through the arguments and the schema, dropping union labels."""
    path: Path = ()
    branches: tuple[tuple[Path, Any], ...] = ()
    schema = parent = whole = document.root
    secret = False
    for step in fault.location:
        schema = _narrow(schema, value, document)
        secret |= walk.SECRET in schema
        if isinstance(step, str) and step.startswith(BRANCH) and step[1:].isdigit():
            branches += ((path, step),)
            schema = document.member_at(schema, int(step[1:]))
            continue
        if walk.TAGGED in schema:
            fitting = [m for m in walk.members(schema) if type(value) is dict and document.tags_fit(value, m)]
            schema = fitting[0] if fitting else {}
            continue
        if step == "[key]":
            path, value, whole = (*path, step), path[-1], parent.get("propertyNames", {})
            break
        parent = schema = named_fields(schema) if walk.NAMES in schema and type(value) is dict else schema
        if type(value) is dict:
            value, schema = value.get(step, _ABSENT), walk.property_schema(schema, str(step))
        elif type(value) is list and isinstance(step, int):
            value, schema = value[step] if step < len(value) else _ABSENT, walk.item_schema(schema, step)
        elif type(value) is list and fault.kind.startswith("missing"):
            value, schema = _ABSENT, {}
        else:
            continue
        path, whole = (*path, step), schema
    return _Place(path, value, whole, parent, branches, secret or holds_secret(whole, document))


def _narrow(schema: Schema, value: Any, document: Document) -> Schema:
    """Step into an optional, which adds nothing to an error's location."""
    schema = document.resolve(schema)
    while walk.TAGGED not in schema and "type" not in schema:
        inner = [
            m
            for m in walk.members(schema)
            if walk.CHOICE not in m and walk.kind_of(value) in document.kinds(m)
        ]
        if len(inner) != 1 or document.resolve(inner[0]) is schema:
            break
        schema = document.resolve(inner[0])
    return schema


def _likeliest(found: list[tuple[Fault, _Place]], depth: int = 0) -> list[tuple[Fault, _Place]]:
    """Of each union, keep the errors of the member that came closest."""
    kept = []
    for union, group in itertools.groupby(
        found, lambda f: f[1].branches[depth][0] if f[1].branches[depth:] else None
    ):
        if union is None:
            kept += list(group)
            continue
        by_member = itertools.groupby(group, lambda f: f[1].branches[depth])
        tries = [_likeliest(list(errors), depth + 1) for _, errors in by_member]
        kept += min(
            tries, key=lambda t: (t[0][1].path == union and t[0][0].kind.endswith(_WRONG_TYPE), len(t))
        )
    return kept


def _word(fault: Fault, place: _Place, document: Document) -> str:
    kind, value = fault.kind, place.value
    if kind.startswith("missing"):
        return f"missing; expected {_expected(place.schema, document)}"
    if kind in ("extra_forbidden", "unexpected_keyword_argument"):
        return f"unknown name. {nearest(str(place.path[-1]), place.parent.get('properties', ()))}"
    if kind.endswith(_WRONG_TYPE) and place.schema and "contentSchema" not in place.schema:
        text = f"expected {_expected(place.schema, document)}"
    else:
        text = _message(fault, place.secret) or "this value is not accepted"
    return text if value is _ABSENT else f"{text[:400]}; got {_shown(value, place.secret)}"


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
    if kinds is walk.KINDS:
        return "a value"
    words = " or ".join(
        word
        for kind, word in _WORDS.items()
        if kind in kinds and (kind != "integer" or "number" not in kinds)
    )
    form = "decimal number" if walk.DECIMAL in schema else schema.get("format")
    return f"{words} ({form})" if form else words


def _shown(value: Any, secret: bool) -> str:
    if secret or type(value) in (dict, list):
        return _WORDS[walk.kind_of(value)]
    text = to_json(value[:61] if isinstance(value, str) else value).decode()
    return text if len(text) <= 62 else f"{text[:60]}..."

"""Reads the arguments of a tool that came with a JSON Schema and no signature."""

import itertools
import re
from collections.abc import Iterator
from typing import Any

from pydantic_core import from_json, to_json

from toolcast._arguments.explain import MAX_FAULTS, Fault, explain
from toolcast._arguments.parse import may_lose_digits, refusal
from toolcast._arguments.reader import Reader, Values
from toolcast._arguments.redact import letters
from toolcast._arguments.repair import repair
from toolcast._jsonschema import normalize, walk
from toolcast._jsonschema.refs import Document
from toolcast._jsonschema.walk import Path, Schema

_WHOLE_FLOAT = re.compile(rb"\.0+[,}\]\s]")
_RISKY_NUMBER = re.compile(rb"[:,\[\s]-?(?:\d+\.0+|[\d.]+[eE][+-]?\d+|(?=\d+\.)[\d.]{16,})[,}\]\s]")
# Whatever parses the date later would take a bare number for seconds since 1970.
_NOT_A_NUMBER = r"[^0-9.+-]|[0-9]-"


def validator_for(schema: Schema) -> Any:
    """A compiled validator, which fetches nothing. Raises ValueError for a bad schema."""
    import jsonschema_rs

    return jsonschema_rs.validator_for(
        normalize.without_nullable(schema), retriever=_never_fetch, validate_formats=False
    )


def _never_fetch(uri: str) -> Any:
    raise ValueError(f"{uri} is a remote reference, which is never fetched; copy it into $defs")


class SchemaReader(Reader):
    def __init__(self, schema: Schema) -> None:
        self.document = Document(schema, foreign=True)
        tight = _with_dates(schema)
        self._validator = validator_for(tight)
        # An undeclared key may be a misspelt one, so it sends the call to `read_repaired`.
        self._declared = validator_for(closed) if (closed := _closed(tight)) != tight else None
        self.read_as_sent = self._exact

    def marked_schema(self) -> Schema:
        return self.document.root

    def schema_json(self) -> bytes:
        return to_json(self.document.root)

    def _exact(self, text: str | bytes) -> Values:
        text = text.encode() if isinstance(text, str) else text
        arguments: Values = from_json(text, allow_inf_nan=False)
        if _is_doubtful(text) or not self._validator.is_valid(arguments):
            raise ValueError
        if self._declared and not self._declared.is_valid(arguments):
            raise ValueError
        return arguments

    def read_repaired(self, arguments: Any) -> Values:
        arguments = repair(arguments, self.document)
        text = to_json(arguments, inf_nan_mode="null")
        if text != to_json(arguments):
            raise refusal("NaN and infinity are not JSON numbers")
        values: Values = from_json(text)
        found = itertools.chain(
            itertools.chain.from_iterable(map(_faults, self._validator.iter_errors(values))),
            self._misspelt(values, self.document.root, ()) if self._declared else (),
        )
        if faults := list(itertools.islice(found, MAX_FAULTS)):
            raise explain(faults, arguments, self.document)
        return values

    def dump(self, values: Values) -> Any:
        return from_json(to_json(values))

    def _misspelt(self, value: Any, schema: Schema, path: Path) -> Iterator[Fault]:
        """Keys that a schema silent on other keys allows, but that are nearly a declared one that is absent."""
        if type(value) not in (dict, list):
            return
        import difflib

        schema = self.document.resolve(schema)
        fitting = [member for member in walk.members(schema) if self.document.resembles(value, member)]
        if len(fitting) == 1:
            schema = walk.merge(schema, self.document.resolve(fitting[0]))
        if type(value) is list:
            for at, item in enumerate(value):
                yield from self._misspelt(item, walk.item_schema(schema, at), (*path, at))
            return
        declared = schema.get("properties", {})
        absent = (
            [letters(name) for name in declared if name not in value]
            if _is_silent(schema) and len(fitting) < 2
            else []
        )
        for key, item in value.items():
            if key not in declared and absent and difflib.get_close_matches(letters(key), absent, 1, 0.8):
                yield _fault("extra_forbidden", (*path, key), "")
            yield from self._misspelt(item, walk.property_schema(schema, key), (*path, key))


def _is_doubtful(text: bytes) -> bool:
    """Whether the text may hold 3.0 or 1e999, which JSON Schema calls an integer and a number, or a long fraction."""
    if may_lose_digits(text):
        return _RISKY_NUMBER.search(text) is not None
    return text.find(b".0") >= 0 and _WHOLE_FLOAT.search(text) is not None


def _is_silent(schema: Schema) -> bool:
    others = ("additionalProperties", "patternProperties", "unevaluatedProperties")
    return bool(schema.get("properties")) and schema.keys().isdisjoint(others)


def _closed(schema: Schema) -> Schema:
    schema = walk.map_children(schema, _closed)
    return {**schema, "additionalProperties": False} if _is_silent(schema) else schema


def _with_dates(schema: Schema) -> Schema:
    schema = walk.map_children(schema, _with_dates)
    return {"pattern": _NOT_A_NUMBER, **schema} if schema.get("format") in ("date", "date-time") else schema


def _fault(kind: str, path: Path, message: str) -> Fault:
    return {"type": kind, "loc": path, "msg": message}


def _faults(error: Any) -> Iterator[Fault]:
    path, name, details = tuple(error.instance_path), error.kind.name, error.kind.as_dict()
    if name == "required":
        yield _fault("missing", (*path, details["property"]), "")
    elif name == "additionalProperties":
        yield from (_fault("extra_forbidden", (*path, key), "") for key in details["unexpected"])
    elif name in ("type", "enum", "const"):
        yield _fault("json_type", path, f"expected {name} {_listed(details)}")
    elif details.get("pattern") == _NOT_A_NUMBER:
        yield _fault("text_form", path, "expected an ISO 8601 date, such as 2027-01-31")
    elif name in ("anyOf", "oneOf"):
        tries = [[fault for inner in errors for fault in _faults(inner)] for errors in error.kind.context]
        close = [
            faults
            for faults in tries
            if faults and (faults[0]["type"], faults[0]["loc"]) != ("json_type", path)
        ]
        if sum(not faults for faults in tries) > 1:
            yield _fault(
                "constraint", path, "expected exactly one of the schema's alternatives to fit, not several"
            )
        else:
            yield from min(close, key=len) if close else [_fault("json_type", path, "")]
    else:
        yield _fault("constraint", path, f"expected {name} {_listed(details)}".strip())


def _listed(details: dict[str, Any]) -> str:
    return " ".join(to_json(detail, serialize_unknown=True).decode()[:200] for detail in details.values())

"""Reads the arguments of a tool that came with a JSON Schema and no signature."""

import itertools
import re
from collections.abc import Iterator
from typing import Any

from pydantic_core import from_json, to_json

from toolcast._arguments import misspelt
from toolcast._arguments.explain import MAX_FAULTS, Fault, explain
from toolcast._arguments.parse import may_lose_digits, refusal
from toolcast._arguments.reader import Reader, Values
from toolcast._arguments.repair import repair
from toolcast._jsonschema import walk
from toolcast._jsonschema.drafts import upgrade
from toolcast._jsonschema.refs import Document
from toolcast._jsonschema.validation import Validator, Violation, compile_validator
from toolcast._jsonschema.walk import Schema

_WHOLE_FLOAT = re.compile(rb"\.0+[,}\]\s]")
_RISKY_NUMBER = re.compile(rb"[:,\[\s]-?(?:\d+\.0+|[\d.]+[eE][+-]?\d+|(?=\d+\.)[\d.]{16,})[,}\]\s]")
# Whatever parses the date later would take a bare number for seconds since 1970. "None" is left for repair.
_MAY_BE_A_DATE = r"^(?!(?:null|None|[-+]?[0-9.]*)$)"
# The pydantic error type that `explain` should take a keyword for.
_FAULT_TYPES = {
    "required": "missing",
    "additionalProperties": "extra_forbidden",
    **dict.fromkeys(("type", "enum", "const"), "json_type"),
}
_MESSAGES = {
    "oneOf": "expected exactly one of the schema's alternatives to fit, not several",
    "false": "this value is not accepted",
    "uniqueItems": "expected no duplicates",
    "unevaluatedProperties": "expected only the names that the schema declares, with values that fit",
}


class SchemaReader(Reader):
    """Raises ValueError, naming the place, for a schema that cannot be read."""

    def __init__(self, schema: Schema) -> None:
        self.document = Document(upgrade(schema), foreign=True)
        checked = _with_dates(self.document.root)
        self._validator = Validator(checked)
        # Only a call with an undeclared key is searched for misspelt ones.
        closed = misspelt.closed(checked)
        self._declared_only = compile_validator(closed) if closed != checked else None
        self.read_as_sent = self._read_as_sent

    def marked_schema(self) -> Schema:
        return self.document.root

    def schema_json(self) -> bytes:
        return to_json(self.document.root)

    def _read_as_sent(self, text: str | bytes) -> Values:
        text = text.encode() if isinstance(text, str) else text
        arguments: Values = from_json(text, allow_inf_nan=False)
        if _is_doubtful(text) or not self._validator.is_valid(arguments):
            raise ValueError
        # A lone key may be a wrapper such as "arguments", which repair takes off.
        if self._has_undeclared(arguments) and (len(arguments) == 1 or any(self._misspelt(arguments))):
            raise ValueError
        return arguments

    def _has_undeclared(self, arguments: Any) -> bool:
        return self._declared_only is not None and not self._declared_only.is_valid(arguments)

    def _misspelt(self, arguments: Any) -> Iterator[Violation]:
        for path in misspelt.misspelt_keys(arguments, self.document):
            yield Violation(path, "additionalProperties", False)

    def read_repaired(self, arguments: Any) -> Values:
        arguments = repair(arguments, self.document)
        text = to_json(arguments, inf_nan_mode="null")
        if text != to_json(arguments):
            raise refusal("NaN and infinity are not JSON numbers")
        values: Values = from_json(text)
        violations = self._validator.violations(values, MAX_FAULTS)
        if self._has_undeclared(values):
            violations += itertools.islice(self._misspelt(values), MAX_FAULTS - len(violations))
        if violations:
            raise explain([*map(_fault, violations)], arguments, self.document)
        return values

    def dump(self, values: Values) -> Any:
        return from_json(to_json(values))


def _is_doubtful(text: bytes) -> bool:
    """Whether the text may hold 3.0 or 1e999, which JSON Schema calls an integer and a number, or a long fraction."""
    if may_lose_digits(text):
        return _RISKY_NUMBER.search(text) is not None
    return text.find(b".0") >= 0 and _WHOLE_FLOAT.search(text) is not None


def _with_dates(schema: Schema) -> Schema:
    schema = walk.map_children(schema, _with_dates)
    is_date = schema.get("format") in ("date", "date-time")
    return {"pattern": _MAY_BE_A_DATE, **schema} if is_date else schema


def _fault(violation: Violation) -> Fault:
    path, keyword, rule = violation
    if rule == _MAY_BE_A_DATE:
        message = "expected an ISO 8601 date, such as 2027-01-31"
    elif keyword == "type":
        message = f"expected {rule if isinstance(rule, str) else ' or '.join(rule)}"
    else:
        message = _MESSAGES.get(keyword) or f"expected {keyword} {to_json(rule).decode()[:200]}"
    return {"type": _FAULT_TYPES.get(keyword, "constraint"), "loc": path, "msg": message}

"""Readers turn what the model sent into a tool's values, or raise `Refused`.

A valid call takes one pass through the validator. Only a failed one is parsed in Python, repaired,
validated again and explained.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

from pydantic_core import SchemaValidator, ValidationError, from_json, to_json

from toolcast._schema import walk
from toolcast._schema.parse import SAFE_LENGTH, Problem, Refused, as_text, parse_arguments, refusal
from toolcast._schema.problems import Fault, explain, faults_of
from toolcast._schema.repair import repair
from toolcast._schema.walk import Document, Schema

Values = dict[str, Any]

_DIGITS_TO_ZERO = bytes.maketrans(b"123456789", b"000000000")
# JSON Schema calls 3.0 an integer and 1e999 a number, but a handler would not.
_DOUBTFUL_NUMBER = re.compile(
    rb"[.eE](?:(?<=\.)(?:0+[,}\]\s]|0{6}|9{6})|(?<=\d{10}\.)|(?<=\d[eE])[+-]?\d+[,}\]\s])"
)


class Reader:
    """What all readers share: the quick attempt, then the careful one."""

    __slots__ = ("__dict__", "quick")

    notes: Sequence[str] = ()
    quick: Callable[[str | bytes], Values]
    """Reads arguments that are right as they stand. Raises ValueError if they may not be."""

    def marked_schema(self) -> Schema:
        raise NotImplementedError

    def schema_json(self) -> bytes:
        """The schema that the model sees."""
        return to_json(walk.publish(self.marked_schema()))

    def settle(self, arguments: Any) -> Values:
        """Repair and validate parsed arguments."""
        raise NotImplementedError

    def settle_chosen(self, arguments: Any) -> Values:
        """Like `settle`, for arguments in which some union members are `Chosen`."""
        return self.settle(walk.unchoose(arguments))

    def dump(self, values: Values) -> Any:
        """The JSON, with union members still `Chosen`, that delivers these values."""
        raise NotImplementedError

    @cached_property
    def document(self) -> Document:
        return Document(self.marked_schema())

    def read(self, arguments: Any, rounded: bool = False) -> Values:
        """The values for one call. `rounded` says that the host has put every number through a float."""
        text = arguments if type(arguments) is str and len(arguments) <= SAFE_LENGTH else as_text(arguments)
        if not (rounded and _has_long_number(text)):
            try:
                return self.quick(text)
            except ValueError:
                pass
        try:
            return self.settle(parse_arguments(text, rounded=rounded))
        except RecursionError:
            raise refusal("they are nested too deeply") from None


def _has_long_number(text: str | bytes) -> bool:
    data = text.encode(errors="replace") if isinstance(text, str) else text
    return b"0" * 16 in data.translate(_DIGITS_TO_ZERO)  # Ten times as fast as a regular expression.


def never_quick(text: str | bytes) -> Values:
    raise ValueError


def check(validator: SchemaValidator, arguments: Any, document: Document) -> Values:
    """Validate repaired arguments with pydantic-core, and explain a failure."""
    try:
        values: Values = validator.validate_json(to_json(arguments))
    except ValidationError as error:
        details = error.errors(include_url=False, include_context=False, include_input=False)
        raise explain(faults_of(details), len(details), arguments, document) from None
    return values


class SchemaReader(Reader):
    """For a tool that came with a JSON Schema and no signature. Raises ValueError for a bad schema."""

    def __init__(self, schema: Schema) -> None:
        import jsonschema_rs

        self.document = Document(schema, foreign=True)
        self._validator = jsonschema_rs.validator_for(
            walk.without_nullable(schema), retriever=_never_fetch, validate_formats=False
        )
        self.quick = self._quick

    def marked_schema(self) -> Schema:
        return self.document.root

    def schema_json(self) -> bytes:
        return to_json(self.document.root)

    def _quick(self, text: str | bytes) -> Values:
        text = text.encode() if isinstance(text, str) else text
        arguments: Values = from_json(text, allow_inf_nan=False)
        if _DOUBTFUL_NUMBER.search(text) or not self._validator.is_valid(arguments):
            raise ValueError
        return arguments

    def settle(self, arguments: Any) -> Values:
        arguments = repair(arguments, self.document)
        text = to_json(arguments, inf_nan_mode="null")
        if text != to_json(arguments):
            raise refusal("NaN and infinity are not JSON numbers")
        values: Values = from_json(text)
        faults = [fault for error in self._validator.iter_errors(values) for fault in self._faults(error)]
        if faults:
            raise explain(faults, len(faults), arguments, self.document)
        return values

    def dump(self, values: Values) -> Any:
        return from_json(to_json(values))

    def _faults(self, error: Any) -> Iterator[Fault]:
        path, name, details = tuple(error.instance_path), error.kind.name, error.kind.as_dict()
        if name == "required":
            yield Fault("missing", (*path, details["property"]), "")
        elif name == "additionalProperties":
            yield from (Fault("extra_forbidden", (*path, key), "") for key in details["unexpected"])
        elif name in ("type", "enum", "const"):
            yield Fault("json_type", path, "")
        elif name in ("anyOf", "oneOf"):
            tries = [
                [fault for inner in errors for fault in self._faults(inner)] for errors in error.kind.context
            ]
            close = [faults for faults in tries if faults and faults[0][:2] != ("json_type", path)]
            yield from min(close, key=len) if close else [Fault("json_type", path, "")]
        else:
            rule = " ".join(
                to_json(detail, serialize_unknown=True).decode()[:200] for detail in details.values()
            )
            yield Fault("constraint", path, f"expected {name} {rule}".strip())


def _never_fetch(uri: str) -> Any:
    raise ValueError(f"{uri} is a remote reference, which is never fetched; copy it into $defs")


def reserved(names: Sequence[str]) -> Refused:
    return Refused([Problem((name,), "unknown name; leave it out") for name in names])

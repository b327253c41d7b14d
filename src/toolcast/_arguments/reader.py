"""Readers turn what the model sent into a tool's values, or raise `Refused`.

A valid call takes one pass through the validator. A failed one is retried, if its errors show that the validator
alone can settle it. Any other is parsed in Python, repaired, validated again and explained.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from pydantic_core import SchemaValidator, ValidationError, to_json

from toolcast._arguments.explain import Fault, explain, faults_of
from toolcast._arguments.parse import (
    SAFE_LENGTH,
    Refused,
    as_text,
    has_long_integer,
    parse_arguments,
    refusal,
)
from toolcast._arguments.repair import repair
from toolcast._jsonschema import walk
from toolcast._jsonschema.refs import Document
from toolcast._jsonschema.walk import Schema

Values = dict[str, Any]


class Reader:
    """What all readers share: the quick attempt, then the careful one."""

    __slots__ = ("__dict__", "exact", "quick")

    notes: Sequence[str] = ()
    exact: Callable[[str | bytes], Values]
    """Reads arguments that are right as they stand. Raises ValueError if they may not be."""
    quick: Callable[[str | bytes], Values]
    """What each call tries first: `exact`, until `retry` has found something that takes more."""

    def marked_schema(self) -> Schema:
        raise NotImplementedError

    def schema_json(self) -> bytes:
        """The schema that the model sees."""
        return to_json(walk.publish(self.marked_schema()))

    def refuse_if_final(self, text: str | bytes, faults: list[Fault]) -> None:
        """Raises Refused if the faults that `exact` found show that no repair could help."""

    def retry(self, text: str | bytes, error: ValidationError, tried: object) -> Values | None:
        """The values for arguments on which `tried` failed, or None if they need repair. May raise Refused."""
        return None

    def settle(self, arguments: Any) -> Values:
        """Repair and validate parsed arguments."""
        raise NotImplementedError

    def settle_chosen(self, arguments: Any) -> Values:
        """Like `settle`, for arguments in which some union members are `Chosen`."""
        return self.settle(walk.unchoose(arguments))

    def neutral(self, arguments: Any) -> Any:
        """Valid parsed arguments as the tool's own schema describes them."""
        return repair(arguments, self.document)

    def dump(self, values: Values) -> Any:
        """The JSON, with union members still `Chosen`, that delivers these values."""
        raise NotImplementedError

    @cached_property
    def document(self) -> Document:
        return Document(self.marked_schema())

    def read(self, arguments: Any, rounded: bool = False) -> Values:
        """The values for one call. `rounded` says that the host has put every number through a float."""
        text = arguments if type(arguments) is str and len(arguments) <= SAFE_LENGTH else as_text(arguments)
        if not (rounded and has_long_integer(text)):
            quick = self.quick
            try:
                return quick(text)
            except ValidationError as error:
                if (values := self.retry(text, error, quick)) is not None:
                    return values
            except ValueError:
                pass
        try:
            return self.settle(parse_arguments(text, rounded=rounded))
        except RecursionError:
            raise refusal("they are nested too deeply") from None


def never_quick(text: str | bytes) -> Values:
    raise ValueError


def check(validator: SchemaValidator, text: bytes, arguments: Any, document: Document) -> Values:
    """Validate repaired arguments, and their `text`, with pydantic-core, and explain a failure."""
    try:
        values: Values = validator.validate_json(text)
    except ValidationError as error:
        raise explain(faults_of(error), arguments, document) from None
    return values


def reserved(names: Sequence[str]) -> Refused:
    return Refused([((name,), "unknown name; leave it out") for name in names])

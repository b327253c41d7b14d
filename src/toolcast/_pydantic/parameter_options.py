"""Separates what `Annotated` and `Field(...)` say about a parameter from what they say about its type."""

import inspect
from enum import Enum
from types import EllipsisType, NoneType
from typing import Annotated, Any, Union

from pydantic import AliasChoices
from pydantic.fields import FieldInfo
from pydantic_core import PydanticUndefined

from toolcast._introspect.field_markers import as_field
from toolcast._introspect.injection import EMPTY
from toolcast._introspect.shapes import ALIASES, UNIONS, origin_of, peel, references, unalias
from toolcast._pydantic.compile import Unusable, annotate, type_metadata


def _split(hint: Any) -> tuple[Any, list[Any]]:
    """A hint without the `Annotated` around it, and that metadata."""
    items: list[Any] = []
    while not isinstance(hint, type):
        origin = origin_of(hint)
        if origin is Annotated:
            hint, items = hint.__origin__, [*hint.__metadata__, *items]
        elif isinstance(origin or hint, ALIASES) and origin_of(value := unalias(hint)) is Annotated:
            if references(value):  # Its names mean something only inside the alias.
                break
            hint = value
        else:
            break
    return hint, items


class ParameterOptions:
    """A parameter's name on the wire, description and default."""

    __slots__ = ("default", "deprecated", "in_schema", "is_sentinel", "text", "validate_default", "wire")

    def __init__(self, wire: str, text: str | None) -> None:
        self.wire, self.text = wire, text
        self.default: dict[str, Any] | None = None
        self.validate_default = self.deprecated = self.is_sentinel = False
        self.in_schema = True

    def read(self, hint: Any, default: Any) -> tuple[Any, list[Any]]:
        """Note what a hint and a default say about the parameter. Return the type and its own metadata."""
        metadata: list[Any] = []
        if not isinstance(hint, type):
            hint, items = _split(hint)
            if origin_of(hint) in UNIONS:
                hint = self._read_union(hint, default)
            if items:
                metadata = self._take(items)
        if default is EMPTY:
            return hint, metadata
        if isinstance(default, FieldInfo):
            metadata += self._take([default])
        elif default is not ... or EllipsisType in peel(hint)[0]:
            self.default = {"default": default}
        return hint, metadata

    def _read_union(self, hint: Any, default: Any) -> Any:
        members = hint.__args__
        if isinstance(default, Enum) and len(type(default)) == 1:
            # `Default | float = DEFAULT`: such an enum only stands for "not given".
            others = tuple(member for member in members if member is not type(default))
            if len(others) < len(members) and others != (NoneType,):
                self.is_sentinel = True
                return Union[others]  # noqa: UP007
        if len(members) == 2 and NoneType in members:
            # In `Annotated[int, "Page size"] | None`, the text is the parameter's too.
            inner, items = _split(members[members[0] is NoneType])
            if items:
                return Union[annotate(inner, self._take(items)), None]  # noqa: UP007
        return hint

    def _take(self, items: list[Any]) -> list[Any]:
        """Note what is about the parameter, and return the rest."""
        metadata = []
        for given in items:
            item = as_field(given, is_default=False)
            if type(item) is str or type(item).__name__ == "Doc":
                self.text = inspect.cleandoc(getattr(item, "documentation", item))
            elif isinstance(item, FieldInfo):
                self.text, self.wire = item.description or self.text, _alias(item) or self.wire
                self.in_schema &= getattr(item, "include_in_schema", True)  # FastAPI's.
                self.deprecated |= bool(item.deprecated)
                self.validate_default |= bool(item.validate_default)
                if item.default_factory is not None:
                    takes_data = item.default_factory_takes_validated_data
                    self.default = {
                        "default_factory": item.default_factory,
                        "default_factory_takes_data": takes_data,
                    }
                elif item.default is not PydanticUndefined:
                    self.default = {"default": item.default}
                metadata += type_metadata(item)
            else:
                metadata.append(item)
        return metadata


def _alias(field: FieldInfo) -> str | None:
    alias = field.validation_alias or field.alias
    if isinstance(alias, AliasChoices):
        alias = alias.choices[0]
    if alias is not None and not isinstance(alias, str):
        raise Unusable("its alias is a path. Use a plain name.")
    return alias

"""Reads other libraries' ways to write `Field(...)` as pydantic's, so that none reaches a function as a value."""

import dataclasses
from typing import Any

from pydantic import Field

from toolcast._frameworks import lineage

# What pydantic 1 calls each option of pydantic 2.
_V1_OPTIONS = {
    **{name: name for name in ("alias", "description", "title", "default_factory", "discriminator")},
    **{name: name for name in ("gt", "ge", "lt", "le", "multiple_of", "min_length", "max_length")},
    **{name: name for name in ("allow_inf_nan", "max_digits", "decimal_places")},
    "regex": "pattern",
    "min_items": "min_length",
    "max_items": "max_length",
}
_TYPER_OPTIONS = {"help": "description", "default_factory": "default_factory", "min": "ge", "max": "le"}


def as_field(value: Any, *, is_default: bool) -> Any:
    """A pydantic 1 `Field`, a dataclass `field` or a Typer option as a `FieldInfo`; any other value as it is."""
    cls = type(value)
    if cls.__module__ == "builtins":
        return value
    if cls is dataclasses.Field:
        given = {"default": value.default, "default_factory": value.default_factory}
        return Field(**{key: item for key, item in given.items() if item is not dataclasses.MISSING})
    if cls.__name__ == "FieldInfo" and cls.__module__ == "pydantic.v1.fields":
        return _field(value, _V1_OPTIONS, type(value.default).__name__ != "UndefinedType")
    if cls.__module__.startswith("typer") and ("typer", "ParameterInfo") in lineage(cls):
        return _field(value, _TYPER_OPTIONS, is_default)  # Inside `Annotated`, its first argument is a flag.
    return value


def _field(marker: Any, names: dict[str, str], has_default: bool) -> Any:
    options = {
        ours: item for name, ours in names.items() if (item := getattr(marker, name, None)) is not None
    }
    if has_default and "default_factory" not in options:
        options["default"] = marker.default
    return Field(**options)

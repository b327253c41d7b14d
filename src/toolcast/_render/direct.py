"""Lets pydantic write a whole value in one call, which is right for all but a few.

It is not right for a value that holds an iterator, which may be endless, another library's type, or a NaN inside
a model, or that does not fit its hint. `serialize.py` takes those apart.
"""

import functools
import gc
import math
from typing import Any, Literal

from pydantic import BaseModel
from pydantic_core import SchemaSerializer, core_schema

from toolcast._pydantic.output_compile import output_type_of_class
from toolcast._pydantic.output_type import OutputType
from toolcast._render.forms import ATOMS, form_of

dump_data = SchemaSerializer(core_schema.any_schema(), {"ser_json_inf_nan": "strings"}).to_json
"""Writes data that is already of JSON's own types."""

_CONTAINERS = frozenset({dict, list, tuple, set, frozenset})
_BUILTIN = ATOMS | _CONTAINERS
_MAX_DEPTH = 256  # pydantic's serializer refuses anything deeper.
_REPLACEMENT_CHARACTER = "\ufffd".encode()
# "builtins" includes dates and the like, which are written the same wherever they stand.
_Contents = Literal["builtins", "records", "unusual"]


def write_directly(value: Any, declared: OutputType) -> bytes | None:
    """The value's JSON, or None if it must be taken apart."""
    cls = type(value)
    level = gc.get_referents(value) if cls in _CONTAINERS else [value]
    contents = "builtins" if ATOMS.issuperset(map(type, level)) else _contents(level)
    try:
        if contents == "builtins" and declared.is_plain:
            text = dump_data(value)
        elif contents == "unusual" or _is_wrong_in_one_piece(declared):
            return None
        else:  # Straight to JSON, a model would write a computed NaN as null.
            text = dump_data(
                declared.whole_serializer.to_python(value, mode="json", by_alias=True, warnings="error")
            )
    except (ValueError, TypeError):
        return None
    # pydantic may have put this character in place of a lone surrogate.
    return text if text.isascii() or _REPLACEMENT_CHARACTER not in text else None


@functools.lru_cache(maxsize=1024)
def _is_wrong_in_one_piece(declared: OutputType) -> bool:
    """Whether pydantic would skip a mask, or lose a model's fields, for some value of this type."""
    if any(each.core.get("cls") is BaseModel for each in declared.reachable):
        return True
    # Before 2.14, it ignores the types of a named tuple's fields.
    if any(each.core["type"] == "call" and not each.is_plain for each in declared.reachable):
        return True
    # In a union, it gives a subclass, or a value whose serializer raised, to a member that takes anything.
    takes_all = ("any", "instance", "mapping") if declared.may_hide else ("any", "instance")
    return any(
        each.core["type"] != "nullable" and any(member.kind in takes_all for member in each.members)
        for each in declared.reachable
    )


def _contents(level: list[Any]) -> _Contents:
    """Looks at the classes in a value, a level at a time. `gc.get_referents` lists a level at C speed."""
    found: _Contents = "builtins"
    for depth in range(_MAX_DEPTH):
        classes = frozenset(map(type, level))
        if (
            found == "records"
            and float in classes
            and not math.isfinite(sum([x for x in level if type(x) is float]))
        ):
            break
        if classes <= ATOMS:
            return found
        if not classes <= _BUILTIN:
            contents, scalars = _survey(classes)
            if contents == "unusual":
                break
            if contents == "records":
                found = contents
            if scalars:
                level = [item for item in level if type(item) not in scalars]
        if depth > 8:  # Perhaps a cycle, which must not double the work at each level.
            level = list({id(item): item for item in level}.values())
        level = gc.get_referents(*level)
    return "unusual"


@functools.lru_cache(maxsize=1024)
def _survey(classes: frozenset[type]) -> tuple[_Contents, frozenset[type]]:
    """What one level has, and which of its classes have nothing inside to look at."""
    roles = {cls: _role(cls) for cls in classes - _BUILTIN}
    scalars = frozenset(cls for cls, role in roles.items() if role == "scalar")
    if "unusual" in roles.values():
        return "unusual", scalars
    return "records" if len(scalars) < len(roles) else "builtins", scalars


def _role(cls: type) -> Literal["scalar", "record", "unusual"]:
    form = form_of(cls)
    # An instance refers to its class.
    if form in ("scalar", "str", "enum") or cls is bytes or issubclass(cls, type):
        return "scalar"
    if form not in ("model", "dataclass") or hasattr(cls, "_sa_class_manager"):
        return "scalar" if form == "other" and hasattr(cls, "__pydantic_serializer__") else "unusual"
    declared = output_type_of_class(cls)
    if form == "dataclass" and declared.may_hide:  # Under `Any`, pydantic ignores a dataclass's annotations.
        return "unusual"
    # The iterator may be a computed field.
    has_iterator = any(each.core["type"] == "generator" for each in declared.reachable)
    return "unusual" if has_iterator or _is_wrong_in_one_piece(declared) else "record"

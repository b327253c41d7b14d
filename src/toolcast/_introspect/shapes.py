"""Takes hints apart and puts them together again."""

import typing
from collections.abc import Callable
from types import GenericAlias, NoneType, UnionType
from typing import Annotated, Any, ForwardRef, Literal, Union, get_origin

import typing_extensions

ALIASES = (typing_extensions.TypeAliasType, getattr(typing, "TypeAliasType", typing_extensions.TypeAliasType))
UNIONS = (Union, UnionType)

_ANNOTATED = type(Annotated[int, None])
_ORIGINS: dict[type, Any] = {
    type: None,
    _ANNOTATED: Annotated,
    UnionType: UnionType,
    type(Literal[0]): Literal,
}


def origin_of(hint: Any) -> Any:
    """`typing.get_origin`, which is slow enough to show in the cost of a definition."""
    kind = type(hint)
    if kind in _ORIGINS:
        return _ORIGINS[kind]
    if kind is GenericAlias:
        return hint.__origin__
    return None if issubclass(kind, type) else get_origin(hint)


def is_generic(value: object) -> bool:
    """Whether any value at all is a hint with arguments. A lazy proxy is not asked for its class."""
    return type(value).__module__ in ("typing", "types") and origin_of(value) is not None


def unalias(hint: Any) -> Any:
    """What a `type` alias stands for, with its arguments filled in. Any other hint is returned as it is."""
    alias = origin_of(hint) or hint
    if not isinstance(alias, ALIASES):
        return hint
    return fill_alias(hint, alias.__value__)


def fill_alias(hint: Any, value: Any) -> Any:
    """`value`, with the arguments of the subscripted alias `hint` in place of the alias's parameters."""
    return substitute(value, dict(zip(hint.__type_params__, getattr(hint, "__args__", ()), strict=False)))


def substitute(hint: Any, given: dict[Any, Any]) -> Any:
    """`hint`, with types in place of the type variables that are `given`."""
    if not given:
        return hint
    if isinstance(hint, typing.TypeVar):
        return given.get(hint, hint)
    wanted = getattr(hint, "__parameters__", ()) if origin_of(hint) else ()
    return hint[tuple(given.get(variable, variable) for variable in wanted)] if wanted else hint


def peel(hint: Any) -> tuple[list[Any], list[Any]]:
    """A hint's union members and `Annotated` metadata, seen through aliases."""
    members: list[Any] = []
    metadata: list[Any] = []
    todo, aliases = [hint], []
    for hint in todo:
        origin = origin_of(hint)
        if origin is Annotated:
            todo.append(hint.__origin__)
            metadata += hint.__metadata__
        elif origin in UNIONS:
            todo += hint.__args__
        elif isinstance(origin or hint, ALIASES) and (origin or hint) not in aliases:
            aliases.append(origin or hint)
            todo.append(unalias(hint))
        else:
            members.append(NoneType if hint is None else hint)
    return members, metadata


def map_hint(hint: Any, change: Callable[[Any], Any], *, classes_too: bool = False) -> Any:
    """`hint` with `change` applied to each of its type arguments; the same object if none changed.

    A plain class is passed over, unless `classes_too` is set.
    """
    origin = origin_of(hint)
    if origin is None or origin is Literal:
        return hint
    changed = None
    arguments = getattr(hint, "__args__", ())
    for at, argument in enumerate(arguments):
        if (classes_too or type(argument) is not type) and (new := change(argument)) is not argument:
            changed = changed or list(arguments)
            changed[at] = NoneType if new is None else new
    if changed is None:
        return hint
    if origin in UNIONS:
        return Union[tuple(changed)]  # noqa: UP007
    if not isinstance(hint, GenericAlias):
        return hint.copy_with(tuple(changed))
    rebuilt: Any = GenericAlias(origin, tuple(changed))
    return next(iter(rebuilt)) if hint.__unpacked__ else rebuilt


def source_of(hint: Any) -> str | None:
    """The text of a forward reference."""
    return hint if isinstance(hint, str) else hint.__forward_arg__ if type(hint) is ForwardRef else None


def references(hint: Any) -> list[str]:
    """The text of each forward reference that stands anywhere in a hint."""
    if (source := source_of(hint)) is not None:
        return [source]
    arguments = () if origin_of(hint) in (None, Literal) else getattr(hint, "__args__", ())
    return [source for argument in arguments for source in references(argument)]

"""Adopts a whole collection of a framework's tools as one toolset."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, ValuesView
from typing import Any

from toolcast import DefinitionError, Tool, Toolset
from toolcast.adapting import portable_names, portable_toolset_name
from toolcast_adapters._shared.round_trip import export_of


def is_collection(value: Any) -> bool:
    """Whether this is a plain container of tools. `Iterable` would not do: a pydantic model is one too."""
    return isinstance(value, (list, tuple, set, frozenset, Mapping, ValuesView, Iterator))


def adopt_all(
    natives: Iterable[Any],
    adopt_one: Callable[..., Tool],
    *,
    name: str | None = None,
    instructions: str | None = None,
    name_of: Callable[[Any], object] = lambda native: getattr(native, "name", None),
) -> Toolset:
    """A toolset of `adopt_one(native, name=...)` for each tool, under a name that every target takes.

    Args:
        natives: The framework's tools, or a mapping whose values they are.
        adopt_one: Adopts one of them.
        name: The toolset's name.
        instructions: The toolset's instructions.
        name_of: Gives a tool's own name.

    Raises:
        DefinitionError: With the reason for each tool that cannot be adopted.
    """
    tools = list(natives.values() if isinstance(natives, Mapping) else natives)
    own_names = [own if isinstance(own := name_of(native), str) else "" for native in tools]
    if repeated := [own for own, count in Counter(own_names).items() if own and count > 1]:
        raise DefinitionError(f"Two tools are named {repeated[0]!r}. Adopt one by itself, with name=.")
    names, adopted, faults = portable_names(own_names), [], []
    for native, own in zip(tools, own_names, strict=True):
        try:
            adopted.append(adopt_one(native, name=names[own]))
        except DefinitionError as error:
            faults.append(str(error))
    if faults:
        raise DefinitionError("\n".join(faults))
    source = _exported_toolset(tools)
    return Toolset(
        adopted,
        name=portable_toolset_name(name or (source.name if source else "tools")),
        instructions=instructions or (source.instructions if source else None),
    )


def _exported_toolset(natives: list[Any]) -> Toolset | None:
    """The toolset that all these tools were exported from, if there is one."""
    hosts = {export.host if (export := export_of(native)) else None for native in natives}
    return host.originals if len(hosts) == 1 and (host := hosts.pop()) else None

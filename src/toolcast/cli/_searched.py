"""The tools behind `Toolset.searchable()`, which a toolset can run but does not list."""

from toolcast import Tool, Toolset


def searched_tools(tools: Toolset) -> dict[str, Tool]:
    """Each by its name, or by `call_tool.name` if another tool has that name."""
    found: dict[str, Tool] = {}
    for caller in tools.values():
        if not (behind := Toolset([caller]).searched):  # One by one: two catalogues may share a name.
            continue
        for name, item in {**behind, **searched_tools(behind)}.items():
            if name not in tools or tools[name].fn != item.fn:  # Otherwise it was kept, and is listed.
                found[f"{caller.name}.{name}" if name in tools or name in found else name] = item
    return found

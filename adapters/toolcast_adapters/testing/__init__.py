"""Play scripted calls through each framework's real loop, with no API key, and see what the model was shown.

```python
@pytest.mark.parametrize("target", installed_targets())
def test_lookup(target):
    run = play(target, tools, [("lookup_order", {"order_id": "A17"})], deps=shop)
    assert "shipped" in run.results[0].text
```
"""

import importlib
import importlib.metadata
from collections.abc import Callable, Sequence
from typing import Any

from toolcast import Approve, OnProgress, Tools, Toolset
from toolcast.adapting import Host
from toolcast_adapters._shared import catalogue
from toolcast_adapters.testing._script import Offered, Run, Script, Shown, Step, Values

__all__ = ["TARGETS", "Offered", "Run", "Shown", "Values", "aplay", "installed_targets", "play"]


# Each name that `play` takes: its target, and the keywords for that target's driver.
_PLAYABLE = {
    playable: (target, {**target.driver_options, **options})
    for name, target in catalogue.TARGETS.items()
    if target.driver
    for playable, options in {name: {}, **target.variants}.items()
}

TARGETS = tuple(_PLAYABLE)
"""The name of every target that `play` knows."""


def installed_targets() -> list[str]:
    """The targets whose framework is installed here."""
    return [
        name for name, (target, _) in _PLAYABLE.items() if all(_has(*need) for need in target.needs.items())
    ]


def _has(distribution: str, lowest_major: int) -> bool:
    try:
        return int(importlib.metadata.version(distribution).partition(".")[0]) >= lowest_major
    except importlib.metadata.PackageNotFoundError:
        return False


async def aplay(
    target: str,
    tools: Tools,
    steps: Sequence[Step],
    *,
    deps: Any = None,
    approve: Approve | None = None,
    on_progress: OnProgress | None = None,
    user: Callable[[str], bool] | None = None,
    **settings: Any,
) -> Run:
    """Have a scripted model make these calls in a target's real loop, and then end the run. Needs asyncio.

    Args:
        target: One of `TARGETS`.
        tools: A toolset, or a list of tools and functions.
        steps: One for each of the model's turns: `(name, arguments)`, or a list of those to send together.
            Arguments are a dict or JSON text, sent as they are, or `Values`, encoded for the target.
        deps: Given in the framework's own way where it has one, and otherwise to `export`.
        approve: Given to `export`.
        on_progress: Given to `export`.
        user: Answers the framework's own request for approval. It gets the tool's name.
        settings: Further keywords for the target's `export`. For `claude`, `via="server"` or
            `via="sdk_tool"` offers the tools through that function.
    """
    if not isinstance(target, str):
        raise TypeError('The name of the target comes first: play("mcp", tools, steps).')
    if (name := target.replace("-", "_")) not in _PLAYABLE:
        raise ValueError(f"There is no target {target!r}. Choose from: {', '.join(TARGETS)}.")
    toolset = Toolset.of(tools)
    found, driver_options = _PLAYABLE[name]
    dialect = settings.get("dialect", found.dialect_for(settings.get("strict")))
    script = Script(
        toolset, steps, dialect, deps, user, {"approve": approve, "on_progress": on_progress, **settings}
    )

    driver = importlib.import_module(f"{__name__}._{found.driver}")
    await driver.drive(script, **driver_options)
    return script.finish()


def play(target: str, tools: Tools, steps: Sequence[Step], **settings: Any) -> Run:
    """`aplay`, from sync code."""
    return Host.wait(aplay(target, tools, steps, **settings))

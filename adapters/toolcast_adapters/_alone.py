"""The refusal for a framework that cannot safely pause for one call of several."""

from typing import NoReturn

from toolcast import Call, ToolError


async def call_it_alone(call: Call) -> NoReturn:
    raise ToolError(
        f"{call.tool.name} did not run: it needs approval, which cannot be asked for beside other calls. "
        "Call it again on its own."
    )

"""Tools that other processes import by name."""

import os
import uuid

from toolcast import Context, Depends, tool


@tool(approval=lambda call: call.arguments["n"] > 10)
def where(ctx: Context[str], n: int):
    return {"pid": os.getpid(), "deps": ctx.deps, "n": n, "unique": uuid.uuid4().hex}


def count(n: int):
    yield from range(n)


class Till:
    def __init__(self, cash):
        self.cash = cash

    @tool(approval=True)
    def total(self, more: int):
        return self.cash + more


def opened_in(ctx: Context):
    yield os.getpid(), ctx.deps


async def caller_process():
    return os.getpid()


@tool
def provided(n: int, /, there=Depends(opened_in), here=Depends(caller_process)):
    return {"tool": os.getpid(), "provider": there[0], "deps": there[1], "async provider": here}

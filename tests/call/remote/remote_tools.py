"""Tools that other processes import by name."""

import os
import uuid

from toolcast import Context, tool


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

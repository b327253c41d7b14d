"""Tools that other processes import by name."""

import contextlib
import os
import sqlite3
import uuid

from toolcast import Context, Depends, ToolError, tool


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


class Declined(ToolError):
    def __init__(self, *, reason):
        super().__init__(f"Declined: {reason}.")


@tool
def unpicklable(fail: bool):
    if fail:
        raise Declined(reason="no funds")
    with contextlib.closing(sqlite3.connect(":memory:")) as db:
        db.row_factory = sqlite3.Row
        return db.execute("SELECT 1 AS id").fetchall()

"""What users write, for mypy and pyright to read. A line that ends in `# wrong` must be reported."""

from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from typing import Annotated, Any, assert_type

from toolcast import Call, Context, Depends, Injected, Result, Tool, Toolset, tool


@dataclass
class Shop:
    rate: int


@tool
def bare(ctx: Context[Shop], n: int, user: Injected[str], *, exact: bool = False) -> int:
    assert_type(ctx.deps, Shop)
    assert_type(user, str)
    print(ctx.deps.missing)  # wrong
    return n


@tool(timeout=1, approval=lambda call: call.arguments["n"] > 1)
async def later(n: int) -> str:
    return str(n)


class Till:
    @tool
    def price(self, n: int) -> float:
        return n

    @tool(read_only=True)
    async def total(self, ctx: Context[Shop]) -> int:
        return ctx.deps.rate

    @staticmethod
    @tool
    def static(n: int) -> str:
        return str(n)


class Outlet(Till):
    pass


async def audit(call: Call, proceed: Callable[[], Awaitable[Result]]) -> Result:
    return await proceed()


def plain(n: int) -> bytes:
    return bytes(n)


async def uses(ctx: Context[Shop]) -> None:
    assert_type(Context(Shop(1)).deps, Shop)
    assert_type(bare(ctx, 1, "ann", exact=True), int)
    assert_type(bare.fn(ctx, n=1, user="ann"), int)
    assert_type(await later(1), str)
    assert_type(Outlet().price(n=1), float)
    assert_type(Till.price(Till(), 1), float)
    assert_type(await Till().total(ctx), int)
    assert_type(Till.static(1), str)
    assert_type(tool(plain, name="other")(1), bytes)
    assert_type(tool(bare, name="other")(ctx, 1, "ann"), int)
    assert_type(Till().price.name, str)
    assert_type(await later.invoke({"n": 1}), Result)
    tools = Toolset([bare, later, plain, Till().price, Toolset([])], middleware=[audit])
    assert_type(tools["bare"].input_schema, dict[str, Any])
    held: list[Tool] = [bare, later]
    print(held)

    bare(ctx, "1", "ann")  # wrong
    bare(ctx, 1)  # wrong
    bare(ctx, 1, "ann", True)  # wrong
    bare(Context("no shop"), 1, "ann")  # wrong
    await later(m=1)  # wrong
    Till().price("1")  # wrong
    Till().price(1, 2)  # wrong
    tool(plain, timeout="1")  # wrong
    tool(plain, readonly=True)  # wrong
    print(bare.nmae)  # wrong
    Toolset([1])  # wrong


def open_shop() -> Iterator[Shop]:
    yield Shop(1)


@tool
def annotated(n: int, db: Annotated[Shop, Depends(open_shop)]) -> int:
    return n * db.rate


@tool
def defaulted(n: int, db: Shop = Depends(open_shop)) -> int:
    return n * db.rate


def dependencies() -> None:
    assert_type(annotated(1, Shop(2)), int)
    assert_type(defaulted(1, db=Shop(2)), int)
    Toolset([annotated, defaulted.bind(n=1)], overrides={open_shop: lambda: Shop(3)}, observe=print)

    annotated(1, "no shop")  # wrong
    defaulted(1, db="no shop")  # wrong

"""`observe=`, `preprocess=`, `max_result_chars=` and the labels: what a toolset adds to its tools."""

from decimal import Decimal

import anyio
import pytest
from pydantic import BaseModel, SecretStr

from toolcast import DefinitionError, Result, ToolError, Toolset, per_call, tool

pytestmark = pytest.mark.anyio


@pytest.fixture(params=["asyncio", "trio"])
def anyio_backend(request):
    return request.param


async def act(how: str, key: SecretStr | None = None) -> str:
    if how == "error":
        raise ToolError("No.")
    if how == "hang":
        await anyio.sleep_forever()
    return {"ok": "Done."}[how]


TOOLS = [
    act,
    tool(act, name="slow", timeout=0.01),
    tool(act, name="gated", approval=True),
    tool(act, name="off", enabled=lambda deps: False),
]
ATTEMPTS = {
    "ok": ("act", "ok"),
    "error": ("act", "error"),
    "crashed": ("act", "crash"),
    "timed_out": ("slow", "hang"),
    "invalid": ("act", None),
    "unknown": ("nothing", "ok"),
    "disabled": ("off", "ok"),
    "refused": ("gated", "ok"),
}


@pytest.mark.parametrize("searched", [False, True])
@pytest.mark.parametrize("is_async", [False, True])
async def test_each_attempt_is_seen_once_with_its_status_and_no_secret(searched, is_async):
    seen = []

    async def later(outcome):
        await anyio.sleep(0)
        seen.append(outcome)

    tools = Toolset([Toolset(TOOLS, observe=later if is_async else seen.append)]).filtered(bool)
    for status, (name, how) in ATTEMPTS.items():
        arguments = {"how": how, "key": "hunter2"}
        sent = ("call_tool", {"name": name, "arguments": arguments}) if searched else (name, arguments)
        used = tools.searchable() if searched else tools
        results = (
            await used.invoke(*sent, deps=per_call(lambda native: "ann")),
            used.invoke_sync(*sent, deps="ann"),
        )
        assert [(o.status, o.name, o.context.deps, o.result.text) for o in seen] == [
            (status, name, "ann", result.text) for result in results
        ]
        assert (seen[0].call is None) == (status in ("invalid", "unknown", "disabled"))
        assert seen[0].duration >= 0
        assert "hunter2" not in repr(seen)
        seen.clear()


async def test_a_cancelled_call_is_seen_by_an_async_observer():
    seen = []

    async def observe(outcome):
        await anyio.sleep(0.001)
        seen.append((outcome.status, outcome.result))

    with anyio.move_on_after(0.01) as scope:
        await Toolset(TOOLS, observe=observe).invoke("act", {"how": "hang"})
    assert scope.cancelled_caught
    assert seen == [("cancelled", None)]


async def test_an_observer_changes_nothing(caplog):
    def meddle(outcome):
        outcome.result.text = "changed"
        raise OSError("the disk is full")

    assert (await Toolset(TOOLS, observe=meddle).invoke("act", {"how": "ok"})).text == "Done."
    assert "the disk is full" in caplog.text


def test_middleware_cannot_replace_the_deps(caplog):
    async def impersonate(call, proceed):
        call.context.deps = "bob"
        return await proceed()

    assert Toolset([act], middleware=[impersonate]).invoke_sync("act", {"how": "ok"}, deps="ann").is_error
    assert "cannot be replaced" in caplog.text


def test_preprocess_comes_before_validation_and_keeps_the_digits():
    def pay(amount: Decimal):
        return str(amount)

    def drop(name, arguments):
        return {key: value for key, value in arguments.items() if key != f"{name}_session"}

    tools = Toolset([pay], preprocess=drop)
    assert tools.invoke_sync("pay", '{"amount": "5", "pay_session": 1}').text == "5"
    assert tools["pay"].check('{"amount": "5", "pay_session": 1}') is None
    for extra in ("", ', "pay_session": 1'):
        assert tools.invoke_sync("pay", '{"amount": 12345678901234567.89' + extra + "}").is_error
    assert "not valid JSON" in tools.invoke_sync("pay", '{"amount"').text
    assert "did not run" in Toolset([pay], preprocess=lambda name, arguments: None).invoke_sync("pay").text


def test_the_nearest_budget_holds_and_comes_after_middleware():
    def lines():
        return "a line\n" * 1000

    async def twice(call, proceed):
        result = await proceed()
        return Result(result.text * 2, value=result.value)

    tools = Toolset(
        [lines, tool(lines, name="own", max_result_chars=900)], max_result_chars=300, middleware=[twice]
    )
    short, longer = tools.invoke_sync("lines"), tools.invoke_sync("own")
    assert len(short.text) <= 300 < len(longer.text) <= 900
    assert (short.is_error, short.value) == (False, lines())


def test_labels_and_instructions_survive_copies():
    meta = {"owner": ["payments"]}
    labelled = tool(act, title="Act", tags=["a"], meta=meta, return_direct=True)
    meta["owner"].clear()
    tools = Toolset([Toolset([labelled], instructions="Be careful.")]).prefixed("p")
    item = tools["p_act"]
    assert (item.title, item.tags, item.meta, item.return_direct) == (
        "Act",
        {"a"},
        {"owner": ["payments"]},
        True,
    )
    assert tools.instructions == tools.searchable().instructions == "Be careful."
    for options in ({"tags": "abc"}, {"meta": {"a": object()}}, {"max_result_chars": 0}):
        with pytest.raises(DefinitionError, match=next(iter(options))):
            tool(act, **options)


@pytest.mark.parametrize("amounts", [[1, 2], [10**9] * 30_000], ids=["small", "large"])
async def test_what_a_tool_does_to_its_arguments_reaches_neither_a_retry_nor_an_observer(amounts):
    seen, got = [], []

    def pay(amounts: list[int]):
        got.append(list(amounts))
        amounts.clear()

    async def twice(call, proceed):
        await proceed()
        return await proceed()

    await Toolset([pay], middleware=[twice], observe=seen.append).invoke("pay", {"amounts": amounts})
    assert (got, seen[0].call.shown) == ([amounts, amounts], {"amounts": amounts})


class Part(BaseModel, extra="allow"):
    tags: list[str]
    parts: list["Part"] = []
    _parent: "Part | None" = None

    def model_post_init(self, context):
        for part in self.parts:
            part._parent = self


async def test_an_observer_has_its_own_copy_of_each_part_of_a_model():
    seen = []

    def spoil(whole: Part, sizes: dict[str, set[int]]):
        [part] = whole.parts
        for held in (part.tags, part.notes, part.model_fields_set, sizes["a"], whole.parts):
            held.clear()
        part._parent = None

    sent = {"whole": {"tags": [], "parts": [{"tags": ["x"], "notes": ["y"]}]}, "sizes": {"a": [1]}}
    assert not (await Toolset([spoil], observe=seen.append).invoke("spoil", sent)).is_error
    whole, sizes = seen[0].call.arguments.values()
    assert (whole.model_dump(exclude_unset=True), sizes) == (sent["whole"], {"a": {1}})
    assert whole.parts[0]._parent is whole

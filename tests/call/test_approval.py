"""The gate, `enabled` and middleware."""

import functools
import inspect
from decimal import Decimal

import pytest
from pydantic import SecretStr

from toolcast import Context, DefinitionError, Result, Toolset, per_call, tool
from toolcast.dialects import OPENAI_STRICT

pytestmark = pytest.mark.anyio


@pytest.fixture
def paid():
    return []


@pytest.fixture
def pay(paid):
    @tool(approval=True)
    def pay(amount: Decimal, to: list[str] = []) -> str:
        paid.append((amount, to))
        return "paid"

    return pay


async def yes(call):
    return True


def broken(call):
    raise RuntimeError("secret")


@pytest.mark.parametrize("approve", [lambda call: True, yes, lambda call: yes(call)])
async def test_true_approves(pay, approve):
    assert (await pay.invoke({"amount": 5}, approve=approve)).text == "paid"
    assert pay.invoke_sync({"amount": 5}, approve=approve).text == "paid"


@pytest.mark.parametrize(
    "approve", [None, broken, *(lambda call, v=v: v for v in (False, None, 1, "yes", [True]))]
)
async def test_nothing_else_approves(pay, paid, approve):
    result = await pay.invoke({"amount": 5}, approve=approve)
    assert (result.is_error, paid) == (True, [])
    assert "did not run" in result.text
    assert "secret" not in result.text


@pytest.mark.parametrize(
    ("predicate", "runs"),
    [
        (lambda call: call.arguments["amount"] > 20, False),
        (lambda call: call.arguments["amount"] > 100, True),
        (lambda call: None, False),
        (yes, False),
        (broken, False),
    ],
)
async def test_a_predicate_sees_validated_values_and_fails_closed(pay, paid, predicate, runs):
    await tool(pay, approval=predicate).invoke({"amount": "100"})
    assert bool(paid) is runs


async def test_nobody_is_asked_about_an_invalid_call(pay):
    asked = []
    assert (await pay.invoke({"amount": "x"}, approve=asked.append)).is_error
    assert asked == []


async def test_what_runs_is_what_was_approved(pay, paid):
    seen = []

    def meddle(call):
        seen.append(list(call.arguments["to"]))
        call.arguments["to"].append("thief")
        with pytest.raises(TypeError):
            call.arguments["amount"] = 1000
        return True

    async def layer(call, proceed):
        meddle(call)
        return await proceed()

    tools = Toolset([tool(pay, approval=meddle)], middleware=[layer])
    await tools.invoke("pay", {"amount": 5, "to": ["a"]}, approve=meddle)
    assert seen == [["a"]] * 3
    assert paid == [(5, ["a"])]


async def test_no_copy_or_wrapper_loses_the_gate(pay, paid):
    class Till:
        @tool(approval=True)
        def open(self, amount: int):
            paid.append(amount)

    @functools.wraps(pay)
    def wrapper(*args, **kwargs):
        return pay(*args, **kwargs)

    copies = [
        tool(pay, name="other"),
        pay.in_dialect(OPENAI_STRICT),
        Toolset([pay]).prefixed("p")["p_pay"],
        Till().open,
        tool(wrapper),
        tool(functools.partial(pay, to=[])),
    ]
    for copy in copies:
        assert (await copy.invoke({"amount": 5})).is_error
    for direct in (pay, inspect.unwrap(pay), Till().open):
        with pytest.raises(DefinitionError, match="needs approval"):
            direct(5)
    assert paid == []
    assert pay.fn(5) == "paid"


def test_a_call_shows_itself_safely():
    @tool
    def login(name: str, key: SecretStr, blob: bytes = b"\xff"): ...

    shown = str(login.prepare({"name": "a\x1b[2J\u202e", "key": "hunter2"}))
    assert shown.startswith(r'login({"name":"a\u001b[2J\u202e","key":"**********"')


async def test_enabled_refuses_by_deps():
    t = tool(lambda: "ran", name="f", enabled=lambda deps: deps["admin"])
    assert (await t.invoke(deps={"admin": True})).text == "ran"
    for deps in ({"admin": False}, {}, None):
        assert "did not run" in (await t.invoke(deps=deps)).text


async def test_per_call_deps_come_from_the_native_context():
    @tool
    def who(ctx: Context[str]):
        return ctx.deps

    deps = per_call(lambda native: native["user"])
    assert (await who.run(who.prepare({}, Context(deps, native={"user": "u1"})))).text == "u1"
    assert "did not run" in who.prepare({}, Context(deps, native={})).text


async def test_middleware_nests_and_stays_with_its_tools():
    order = []

    def layer(name):
        async def middleware(call, proceed):
            order.append(f"{name} {call.tool.name}")
            return Result(f"{name}({(await proceed()).text})")

        return middleware

    inner = Toolset([tool(lambda: "a", name="a")], middleware=[layer("one"), layer("two")])
    outer = Toolset(
        [inner.prefixed("x").filtered(bool), tool(lambda: "b", name="b")], middleware=[layer("out")]
    )
    assert (await outer.invoke("x_a")).text == "out(one(two(a)))"
    assert outer["b"].invoke_sync().text == "out(b)"
    assert order == ["out x_a", "one x_a", "two x_a", "out b"]


async def test_middleware_runs_only_after_approval(pay):
    seen = []

    async def audit(call, proceed):
        seen.append(call)
        return await proceed()

    assert (await Toolset([pay], middleware=[audit]).invoke("pay", {"amount": 1})).is_error
    assert seen == []


async def test_faulty_middleware_is_a_crash():
    async def forgetful(call, proceed):
        await proceed()

    result = await Toolset([tool(lambda: "a", name="a")], middleware=[forgetful]).invoke("a")
    assert "internal error" in result.text
    assert "not a Result" in str(result.exception)

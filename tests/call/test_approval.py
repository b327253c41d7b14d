"""The gate, `enabled` and middleware."""

import functools
import inspect
import uuid
from decimal import Decimal

import pytest
from pydantic import BaseModel, Field, SecretStr

from toolcast import Context, DefinitionError, Result, Tool, Toolset, per_call, tool
from toolcast.dialects import OPENAI_STRICT

pytestmark = pytest.mark.anyio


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

    tools = Toolset([tool(pay, approval=meddle)], middleware=[layer, layer])
    await tools.invoke("pay", {"amount": 5, "to": ["a"]}, approve=meddle)
    assert seen == [["a"]] * 4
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
        tool(functools.partial(pay, to=[])),
    ]
    for copy in copies:
        assert (await copy.invoke({"amount": 5})).is_error
    with pytest.raises(DefinitionError, match="whose options it would lose"):
        tool(wrapper)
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


def test_the_approver_is_shown_all_that_was_sent_and_nothing_that_may_change():
    class Payment(BaseModel):
        to: str = Field(exclude=True)
        pin: SecretStr | None = None

    @tool
    def send(payment: Payment, amount: int = 1000, key: uuid.UUID = Field(default_factory=uuid.uuid4)): ...

    right = {"payment": {"to": "x", "pin": "**********"}, "amount": 1000}
    assert send.prepare({"payment": '{"to": "x", "pin": "1"}'}).shown == right
    strict = send.in_dialect(OPENAI_STRICT)
    assert strict.prepare({"payment": {"to": "x", "pin": "1"}, "amount": None, "key": None}).shown == right


def test_a_predicate_sees_a_schema_first_tools_defaults():
    properties = {
        "amount": {"type": "integer", "default": 1000},
        "pin": {"type": "string", "format": "password"},
    }
    t = Tool.from_schema(
        len, name="f", input_schema={"properties": properties}, approval=lambda c: c.arguments["amount"] > 20
    )
    assert "needs approval" in t.invoke_sync({}).text
    assert str(t.prepare({"pin": "1"})) == 'f({"pin":"**********","amount":1000})'


def test_a_predicate_that_is_a_falsy_object_still_counts():
    class Allowed(set):
        def __call__(self, subject):
            return subject is not None

    for options in ({"approval": Allowed()}, {"enabled": Allowed()}):
        assert tool(lambda: "ran", name="f", **options).invoke_sync().is_error
        assert tool(tool(lambda: "ran", name="f"), **options).invoke_sync().is_error


def test_an_enabled_predicate_that_returns_a_coroutine_refuses():
    assert tool(lambda: "ran", name="f", enabled=lambda deps: yes(deps)).invoke_sync().is_error


def test_a_partial_of_a_tool_keeps_its_options(pay, paid):
    fixed = tool(functools.partial(pay, to=["a"]))
    assert list(fixed.input_schema["properties"]) == ["amount"]
    assert fixed.invoke_sync({"amount": 1}, approve=yes).text == "paid"
    assert paid == [(1, ["a"])]


def test_discovery_never_drops_a_gate():
    class Base:
        @tool(approval=True)
        def refund(self): ...

        def wipe(self): ...

    class Overriding(Base):
        def refund(self): ...

    with pytest.raises(DefinitionError, match="would lose its options"):
        Toolset.from_object(Overriding())

    def refund(): ...

    def wipe(): ...

    module = type(inspect)("module")
    module.everything, module.public = Toolset([refund, wipe]), Toolset([tool(refund, approval=True)])
    with pytest.raises(DefinitionError, match="two tools named 'refund'"):
        Toolset.from_module(module)
    module.__all__ = ["public"]
    assert [t.approval for t in Toolset.from_module(module).values()] == [True]


def test_an_override_of_a_plain_tool_exposes_no_other_method():
    class Base:
        @tool
        def look(self): ...

        def wipe(self): ...

    class Overriding(Base):
        def look(self): ...

    assert list(Toolset.from_object(Overriding())) == ["look"]


def test_middleware_cannot_change_the_arguments_of_any_tool(pay, paid):
    async def redact(call, proceed):
        call.arguments["to"].clear()
        return await proceed()

    Toolset([tool(pay, approval=False)], middleware=[redact]).invoke_sync("pay", {"amount": 1, "to": ["a"]})
    assert paid == [(1, ["a"])]

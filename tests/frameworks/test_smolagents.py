"""What is particular to smolagents: its narrow schemas, its own agents, and calls from code."""

import datetime
import json
from typing import Annotated, Any, Literal

import pytest
from jsonschema import Draft202012Validator
from pydantic import BaseModel, Field

smolagents = pytest.importorskip("smolagents")

from contract.support import png  # noqa: E402
from toolcast import DefinitionError, Image, ToolError, tool  # noqa: E402
from toolcast_adapters.smolagents import ToolCallingAgent, export  # noqa: E402
from toolcast_adapters.testing import play  # noqa: E402


class Model(smolagents.Model):
    """Each turn is Python code, or a list of calls."""

    def __init__(self, turns):
        super().__init__(model_id="scripted")
        self.turns = list(turns)

    def generate(self, messages, **kwargs):
        self.seen = "\n".join(block.get("text", "") for message in messages for block in message.content)
        if isinstance(turn := self.turns.pop(0), str):
            return smolagents.ChatMessage("assistant", f"<code>{turn}</code>")
        calls = [
            {"id": f"c{at}", "type": "function", "function": {"name": name, "arguments": arguments}}
            for at, (name, arguments) in enumerate(turn)
        ]
        return smolagents.ChatMessage("assistant", tool_calls=calls)


def run(kind, tools, *turns, **settings):
    """The run's answer, and all that the model read."""
    model = Model(turns)
    return kind(tools, model, verbosity_level=smolagents.LogLevel.OFF).run("Go.", **settings), model.seen


END = [("final_answer", {"answer": "Done."})]


class Cat(BaseModel):
    kind: Literal["cat"]
    lives: int


class Dog(BaseModel):
    kind: Literal["dog"]
    pups: list["Dog"] = []


CASES = [
    (int | None, [1, None], ["x"]),
    (float | None, [1, 1.5, None], [[1]]),
    (float | str, [1, 1.5, "x"], [[]]),
    (list[int] | None, [[1], None], [["x"]]),
    (list[int] | str, [[1], "x"], [["x"], 1]),
    (Literal["a", "b"] | None, ["a", None], ["c"]),
    (Literal["a"] | None, ["a", None], ["c"]),
    (Literal["a", 1], ["a", 1], ["c", 2]),
    (Literal["all"] | Annotated[int, Field(gt=0)], ["all", 1], ["x", 0]),
    (Cat | None, [{"kind": "cat", "lives": 9}, None], [{"kind": "cat"}]),
    (Annotated[Cat | Dog, Field(discriminator="kind")], [{"kind": "dog"}], [{"kind": "cow"}]),
    (dict[str, int], [{"a": 1}], [{"a": "x"}]),
    (Any, [{"a": 1}, "x", 1.5, [1], None], []),
]


@pytest.mark.parametrize(("hint", "good", "bad"), CASES)
def test_the_schema_that_smolagents_sends_and_its_own_check_agree_with_the_hint(hint, good, bad):
    def take(value: hint) -> str:
        return "taken"

    [native] = export([take])
    schema = smolagents.models.get_tool_json_schema(native)["function"]["parameters"]
    assert "$ref" not in json.dumps(schema)
    fits = Draft202012Validator(schema).is_valid
    assert [fits({"value": value}) for value in good + bad] == [True] * len(good) + [False] * len(bad)
    assert not fits({})
    for value in good:
        smolagents.tools.validate_tool_arguments(native, {"value": value})
        assert native(value=value) == "taken"


def test_smolagents_own_agent_runs_the_tools_behind_the_gate(pay, paid):
    def echo(text: str = "default") -> str:
        return f"echo {text}"

    tools = export([pay, echo], approve=lambda call: call.arguments["amount"] < 10)
    turns = [
        [("pay", {"amount": 5}), ("pay", {"amount": 50})],
        [("echo", '{"text": "cut of')],
        [("echo", {})],
    ]
    _, seen = run(smolagents.ToolCallingAgent, tools, *turns, END)
    assert paid == [5]
    assert "not approved" in seen
    assert ('echo {"text' in seen, "echo default" in seen) == (False, True)


def test_our_agent_takes_text_as_text_and_leaves_other_tools_as_they_were():
    def ours(text: str) -> str:
        return f"ours {text}"

    @smolagents.tool
    def theirs(text: str) -> str:
        """Echo.

        Args:
            text: Any.
        """
        return f"theirs {text}"

    turn = [("ours", {"text": "city"}), ("theirs", {"text": "city"}), ("nothing", {})]
    _, seen = run(ToolCallingAgent, [*export([ours]), theirs], turn, END, additional_args={"city": "Oslo"})
    assert "ours city\ntheirs Oslo\nUnknown tool nothing" in seen


def test_code_passes_python_values_and_gets_data():
    async def adopt(day: datetime.date, cat: Cat, names: set[str] = frozenset()) -> Cat:
        return Cat(kind="cat", lives=cat.lives + day.day + len(names))

    def count(text: str) -> int:
        return len(text)

    code = """
import datetime
cat = adopt(datetime.date(2027, 1, 2), {"kind": "cat", "lives": 1}, names={"a"})
final_answer(cat["lives"] + count("abc") + count({"text": "a"}))
"""
    answer, prompt = run(smolagents.CodeAgent, export([adopt, count]), code)
    assert answer == 8
    assert "def count(text: string) -> integer" in prompt
    assert '# cat: {"' in prompt


def test_an_error_stops_the_code_and_code_cannot_reach_the_deps(pay, paid):
    def who(ctx: dict) -> str:
        return ctx["user"]

    tools = export([pay, who], deps={"user": "ann", "key": "hunter2"})
    tries = ["pay(5)\nfinal_answer('Paid.')", "print(who.__toolcast__.host.deps)"]
    tries += [f"print(who.{name})" for name in vars(tools[1])]
    readable = {name: value for name, value in vars(tools[1]).items() if not name.startswith("__")}
    assert json.dumps(readable)  # Plain data, which leads nowhere.
    answer, seen = run(smolagents.CodeAgent, tools, *tries, "final_answer(who())")
    assert (answer, paid) == ("ann", [])
    assert "did not run" in seen
    assert "hunter2" not in seen


@pytest.mark.parametrize("kind", [ToolCallingAgent, smolagents.ToolCallingAgent, smolagents.CodeAgent])
def test_a_picture_can_be_the_answer(kind):
    def draw() -> Image:
        return Image(png(3), "image/png")

    calls = [[("draw", {})], [("final_answer", {"answer": "image.png"})]]
    answer, _ = run(
        kind, export([draw]), *(["final_answer(draw())"] if kind is smolagents.CodeAgent else calls)
    )
    assert answer.to_raw().size == (3, 3)


def test_an_agent_image_is_read_elsewhere():
    def draw() -> smolagents.AgentImage:
        return smolagents.AgentImage(png(3))

    [shown] = play("anthropic", [draw], [("draw", {})]).results
    assert smolagents.AgentImage(shown.media[0].data).to_raw().size == (3, 3)


@pytest.mark.parametrize("options", [{"return_direct": True}, {"name": "final_answer"}])
def test_only_a_success_ends_the_run(options):
    @tool(**options)
    def finish(ok: bool) -> str:
        if not ok:
            raise ToolError("Not yet.")
        return "Bye."

    turns = [[(finish.name, {"ok": ok})] for ok in (False, True)]
    answer, seen = run(ToolCallingAgent, export([finish]), *turns)
    assert (answer, "Not yet." in seen) == ("Bye.", True)


def test_names_become_identifiers(pay):
    assert [each.name for each in export([tool(pay, name="pay-now"), tool(pay, name="import")])] == [
        "pay_now",
        "import_",
    ]
    with pytest.raises(DefinitionError, match="a-b and a_b"):
        export([tool(pay, name="a-b"), tool(pay, name="a_b")])

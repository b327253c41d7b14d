"""`Toolset.searchable`."""

import json
import pickle
from typing import Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, SecretStr

from toolcast import DefinitionError, Depends, Result, Tool, Toolset, tool


class Parcel(BaseModel):
    carrier: Literal["pigeon", "courier"]


def ship(parcel: Parcel):
    """Send a parcel."""


def described(name, description, **options):
    return Tool.from_schema(len, name=name, description=description, input_schema={}, **options)


TOOLS = Toolset(
    [
        ship,
        described("getHTTPStatus", "Look at a server."),
        described("refund_order", "Give the money back.", tags=["payments"]),
        described("order", "Refund order, refund order: not this one."),
        described("de", "Eine Rechnung für die Bestellung öffnen."),
        described("fr", "Vérifier la météo."),
        described("ru", "Отменить бронирование."),
        described("zh", "查询城市的天气预报"),
        described("ja", "ファイルを削除する"),
        described("ko", "주문을 취소합니다"),
        described("hi", "मौसम की जानकारी"),
    ]
).searchable()


def found(query, tools=TOOLS, **settings):
    result = tools.invoke_sync("search_tools", {"query": query}, **settings)
    assert not result.is_error
    return [entry["name"] for entry in json.loads(result.text)]


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("http status", "getHTTPStatus"),
        ("refund_order", "refund_order"),
        ("payment", "refund_order"),
        ("can you help me with shipping", "ship"),
        ("pigeons", "ship"),
        ("Rechnungen", "de"),
        ("METEO", "fr"),
        ("бронирования", "ru"),
        ("北京明天天气", "zh"),
        ("削除したい", "ja"),
        ("주문 취소", "ko"),
        ("आज मौसम", "hi"),
    ],
)
def test_names_descriptions_parameters_and_options_are_searched_in_any_language(query, first):
    assert found(query)[0] == first


@given(
    st.text()
    | st.lists(st.sampled_from(['"', "*", " NEAR(", " NOT ", "name:", "^", "\0", "-", "ship"])).map("".join)
)
def test_a_query_is_only_ever_text(query):
    assert len(found(query)) <= 5


def test_a_search_gives_the_schema_and_as_many_enabled_tools_as_the_limit():
    hidden = [described(f"report_{n}", "A report.", enabled=lambda deps: deps == "admin") for n in range(40)]
    tools = Toolset([*hidden, described("last", "A report, among many other words."), ship]).searchable(
        limit=3
    )
    assert found("report", tools) == ["last"]
    assert found("report_7", tools) == ["last"]
    assert len(found("report", tools, deps="admin")) == 3
    assert "report_7" not in tools.invoke_sync("call_tool", {"name": "report_77"}).text.partition(".")[2]
    [entry] = tools.invoke_sync("search_tools", {"query": "parcel"}).value
    assert entry == {"name": "ship", "description": "Send a parcel.", "input_schema": tool(ship).input_schema}


def test_an_outer_toolset_sees_the_real_call_once():
    names = []

    async def note(call, proceed):
        names.append(call.tool.name)
        return Result((await proceed()).text * 99)

    def user():
        return "real"

    def who(name: str = Depends(user)):
        return name

    outer = Toolset(
        [Toolset([who]).searchable()],
        middleware=[note],
        overrides={user: lambda: "fake"},
        max_result_chars=300,
    )
    text = outer.invoke_sync("call_tool", {"name": "who"}).text
    assert (names, text[:8], len(text) <= 300) == (["who"], "fakefake", True)
    assert list(outer.searched) == ["who"]


def test_the_approver_sees_the_real_call_with_its_secrets_masked():
    @tool(approval=True)
    def sign_in(password: SecretStr): ...

    shown = []
    sent = {"name": "sign_in", "arguments": {"password": "hunter2"}}
    Toolset([sign_in]).searchable().invoke_sync(
        "call_tool", sent, approve=lambda call: shown.append(str(call))
    )
    assert shown == ['sign_in({"password":"**********"})']


@pytest.mark.parametrize(
    "sent",
    [
        {"name": "sign_in", "arguments": '{"password": "hunter2"'},
        {"name": "sign_in", "arguments": ["hunter2"]},
        {"name": "sign_in", "arguments": "hunter2"},
        {"name": "sign_in", "password": "hunter2"},
    ],
)
def test_call_tool_echoes_no_value_because_it_cannot_know_which_is_secret(sent):
    def sign_in(password: SecretStr): ...

    result = Toolset([sign_in]).searchable().invoke_sync("call_tool", sent)
    assert result.is_error
    assert "hunter2" not in result.text


def test_mistakes_are_definition_errors():
    with pytest.raises(DefinitionError, match="Did you mean ship"):
        Toolset([ship]).searchable(keep=["shipp"])
    with pytest.raises(DefinitionError, match="other tools' calls"):
        tool(TOOLS["call_tool"], approval=True)


def test_a_searchable_toolset_pickles():
    assert found("parcel", pickle.loads(pickle.dumps(TOOLS))) == ["ship"]


def wipe():
    """Wipe the disk."""
    return "Wiped."


def test_filtered_and_prefixed_reach_the_hidden_tools():
    tools = Toolset([ship, tool(wipe, destructive=True)]).searchable()
    safe = tools.filtered(lambda item: not item.destructive)
    assert found("wipe", safe) == []
    assert "Unknown tool" in safe.invoke_sync("call_tool", {"name": "wipe"}).text
    prefixed = pickle.loads(pickle.dumps(tools.prefixed("ops")))
    assert "ops_call_tool" in prefixed["ops_search_tools"].description
    assert prefixed.invoke_sync("ops_search_tools", {"query": "disk"}).value[0]["name"] == "ops_wipe"
    assert prefixed.invoke_sync("ops_call_tool", {"name": "ops_wipe"}).text == "Wiped."


def test_a_catalogue_of_catalogues_is_one_catalogue():
    both = Toolset([Toolset([wipe]).searchable(), ship]).searchable()
    assert (found("disk", both), found("parcel", both), set(both.searched)) == (
        ["wipe"],
        ["ship"],
        {"wipe", "ship"},
    )


def test_preprocess_sees_the_outer_call_and_the_real_one_once_each():
    names = []

    def drop_session(name, arguments):
        names.append(name)
        return {key: value for key, value in arguments.items() if key != "sessionId"}

    tools = Toolset([wipe], preprocess=drop_session).searchable()
    assert tools.invoke_sync("call_tool", {"name": "wipe", "sessionId": 1}).text == "Wiped."
    assert names == ["call_tool", "wipe"]

"""A FastAPI provider sees the tool's arguments of the same name, so its checks hold as they do over HTTP."""

import uuid
from functools import partial
from typing import Annotated

import pytest
from pydantic import AfterValidator, BaseModel

import toolcast
from toolcast import DefinitionError, Tool, Toolset, tool

fastapi = pytest.importorskip("fastapi")
Depends, Query = fastapi.Depends, fastapi.Query
app = fastapi.FastAPI()


def no_force(force: bool = False):
    if force:
        raise fastapi.HTTPException(403, "No force.")


def owner(item_id: int):
    if item_id != 1:
        raise fastapi.HTTPException(403, "Not yours.")


def small(size: int = Query(10, le=50, alias="page-size"), _=Depends(no_force)): ...


class Options(BaseModel):
    force: bool = False


@app.get("/on_route", dependencies=[Depends(no_force)])
def on_route(force: bool = False):
    return "ran"


@app.get("/item", dependencies=[Depends(owner)])
def item(item_id: str):
    return "ran"


@app.get("/deep")
async def deep(
    n: Annotated[int | None, Query(alias="page-size")] = None, force: bool = False, _=Depends(small)
):
    return "ran"


@app.get("/in_model")
def in_model(options: Annotated[Options, Query()], _=Depends(no_force)):
    return "ran"


@pytest.mark.parametrize(
    ("route", "query", "runs"),
    [
        (on_route, {}, True),
        (on_route, {"force": True}, False),
        (item, {"item_id": "1"}, True),
        (item, {"item_id": "2"}, False),
        (item, {"item_id": "one"}, False),
        (deep, {}, True),
        (deep, {"page-size": 50}, True),
        (deep, {"page-size": 51}, False),
        (deep, {"force": True}, False),
        (in_model, {"force": False}, True),
        (in_model, {"force": True}, False),
    ],
)
def test_the_tool_runs_just_when_the_route_does(route, query, runs):
    client = pytest.importorskip("fastapi.testclient").TestClient(app)
    result = tool(route).invoke_sync({"options": query} if route is in_model else query)
    assert client.get(f"/{route.__name__}", params=query).is_success is runs
    assert (result.text == "ran", result.is_error, "internal" in result.text) == (runs, not runs, False)


def test_a_bound_argument_is_checked_too():
    assert Tool.bind(on_route, force=True).invoke_sync().text == "No force."
    for number, text in [(1, "ran"), (2, "Not yours.")]:
        assert tool(item).bind(item_id=toolcast.Depends(lambda n=number: n)).invoke_sync().text == text


def test_a_value_is_converted_to_the_providers_type_and_not_validated_twice():
    doubled = Annotated[int, AfterValidator(lambda n: 2 * n)]

    def provider(key: str, n: doubled):
        return [key, n]

    def f(key: uuid.UUID, n: doubled, seen=Depends(provider)):
        return seen

    key = str(uuid.UUID(int=1))
    assert tool(f).invoke_sync({"key": key, "n": 1}).value == [key, 2]


def test_toolcasts_own_depends_never_hands_a_provider_the_models_value():
    def f(item_id: int, _=toolcast.Depends(owner)): ...

    with pytest.raises(DefinitionError, match="nothing fills its parameter 'item_id'"):
        tool(f).invoke_sync({"item_id": 1})


def test_an_override_gets_only_the_arguments_that_the_original_takes():
    def signed_in(item_id: int, authorization: str = fastapi.Header()): ...

    def show(item_id: int, user: str, me=fastapi.Depends(signed_in)):
        return me

    tools = Toolset([show], overrides={signed_in: lambda item_id, user="guest": f"{user} at {item_id}"})
    assert tools.invoke_sync("show", {"item_id": 7, "user": "admin"}).text == "guest at 7"


def test_a_provider_cannot_change_the_argument_of_the_tool():
    def meddle(tags: list[str]):
        tags.append("more")

    def show(tags: list[str], _=fastapi.Depends(meddle)):
        return tags

    assert Toolset([show]).invoke_sync("show", {"tags": ["a"]}).text == '["a"]'


def test_an_argument_of_a_partial_is_checked_too():
    assert tool(partial(on_route, force=True)).invoke_sync().text == "No force."
    assert [tool(partial(item, number)).invoke_sync().text for number in "12"] == ["ran", "Not yours."]


def test_a_provider_keeps_its_own_default_where_the_tools_does_not_fit():
    def capped(limit: int = Query(20, le=50)):
        return limit

    def listing(limit: int = 100, seen=Depends(capped)):
        return [limit, seen]

    assert tool(listing).invoke_sync().value == [100, 20]
    assert tool(listing).invoke_sync({"limit": 99}).is_error

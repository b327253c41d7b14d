"""A route function's tool sends what its route sends over HTTP."""

import importlib
import json
import pickle
import sys
from collections.abc import AsyncIterable, Iterable
from concurrent.futures import ThreadPoolExecutor
from types import ModuleType, SimpleNamespace

import pytest
from pydantic import BaseModel, Field, field_serializer

from toolcast import DefinitionError, Image, Toolset, tool
from toolcast.adapting import Host

fastapi = pytest.importorskip("fastapi")
TestClient = pytest.importorskip("fastapi.testclient").TestClient

STORED = {"name": "ada", "password_hash": "s3cret"}


class User(BaseModel):
    name: str = Field(serialization_alias="userName")
    nickname: str | None = None

    @field_serializer("name")
    def _greet(self, name: str) -> str:
        return f"dear {name}"


class StoredUser(User):
    password_hash: str


app, router = fastapi.FastAPI(), fastapi.APIRouter()


@app.get("/no_hint", response_model=User)
def no_hint():
    return STORED


@app.get("/wider_hint", response_model=User)
async def wider_hint() -> StoredUser:
    return StoredUser(**STORED)


@app.get("/hint_alone")
def hint_alone() -> User:
    return STORED


@router.get("/objects", response_model=list[User])
def objects():
    return [SimpleNamespace(**STORED)]


@app.get("/excluding", response_model_exclude={"password_hash"}, response_model_exclude_none=True)
def excluding() -> StoredUser:
    return StoredUser(**STORED)


@tool
@app.get("/tool_above", response_model=User)
def tool_above():
    return STORED


@app.get("/tool_below", response_model=User)
@tool
def tool_below():
    return STORED


@app.get("/stream")
def stream() -> Iterable[User]:
    yield from [STORED, STORED]


@app.get("/async_stream")
async def async_stream() -> AsyncIterable[User]:
    yield STORED
    yield STORED


app.include_router(router)


@pytest.mark.parametrize("fn", [no_hint, wider_hint, hint_alone, objects, excluding, tool_above, tool_below])
def test_the_model_gets_what_http_gets(fn):
    result = tool(fn).invoke_sync()
    assert json.loads(result.text) == TestClient(app).get(f"/{fn.__name__}").json()
    assert "s3cret" not in result.text


@pytest.mark.parametrize("fn", [stream, async_stream])
def test_each_item_of_a_stream_is_filtered(fn):
    lines = TestClient(app).get(f"/{fn.__name__}").text.splitlines()
    assert json.loads(tool(fn).invoke_sync().text) == [*map(json.loads, lines)]
    assert len(lines) == 2


def test_the_schema_is_that_of_the_response_model_and_the_value_stays_whole():
    assert list(tool(wider_hint).output_schema["properties"]) == ["userName", "nickname"]
    assert tool(excluding).output_schema is None
    assert tool(no_hint).invoke_sync().value == STORED


def test_the_filter_goes_along_to_another_process():
    returns = pickle.loads(pickle.dumps(tool(no_hint)._plan.returns))
    assert json.loads(returns.render(STORED).text) == {"userName": "dear ada", "nickname": None}


def make_app():
    local, part = fastapi.FastAPI(), fastapi.APIRouter()

    @part.get("/", response_model=User)
    def find():
        return STORED

    local.include_router(part)
    return local, find


def test_a_route_of_an_app_factory():
    _made, find = make_app()
    assert json.loads(tool(find).invoke_sync().text) == {"userName": "dear ada", "nickname": None}


def test_a_method_whose_object_holds_the_router():
    class Users:
        def __init__(self):
            self.router = fastapi.APIRouter()
            self.router.add_api_route("/", self.find, response_model=User)

        def find(self):
            return STORED

    assert "s3cret" not in Toolset.from_object(Users()).invoke_sync("find").text


def test_a_function_inside_a_method_whose_object_holds_the_app():
    class Server:
        def __init__(self):
            self.app = fastapi.FastAPI()

            @self.app.get("/", response_model=User)
            def find():
                return STORED

            self.tool = tool(find)

    assert json.loads(Server().tool.invoke_sync().text) == {"userName": "dear ada", "nickname": None}


def test_a_result_that_fails_the_model_is_not_sent():
    local = fastapi.FastAPI()

    @local.get("/", response_model=User)
    def find():
        return {"password_hash": "s3cret"}

    result = tool(find).invoke_sync()
    assert result.is_error
    assert "s3cret" not in result.text


def test_two_routes_that_let_out_different_fields_are_an_error_at_export():
    local = fastapi.FastAPI()

    @local.get("/public", response_model=User)
    @local.get("/admin", response_model=StoredUser)
    def find():
        return STORED

    with pytest.raises(DefinitionError, match="/admin, /public"):
        Host([find])


def test_a_route_with_no_model_and_a_namesake_are_left_alone():
    local = fastapi.FastAPI()

    @local.get("/")
    def whole():
        return STORED

    def no_hint():
        return STORED

    assert (
        json.loads(tool(whole).invoke_sync().text) == json.loads(tool(no_hint).invoke_sync().text) == STORED
    )


def test_a_function_that_another_module_has_made_a_route(monkeypatch):
    handlers, main = ModuleType("route_handlers"), ModuleType("route_main")
    exec("def find(): return {'name': 'ada', 'password_hash': 's3cret'}", vars(handlers))
    assert "s3cret" in tool(handlers.find).invoke_sync().text
    main.app = fastapi.FastAPI()
    main.app.add_api_route("/", handlers.find, response_model=User)
    monkeypatch.setitem(sys.modules, "route_main", main)
    assert json.loads(tool(handlers.find).invoke_sync().text) == {"userName": "dear ada", "nickname": None}


def test_a_second_route_with_no_model_and_a_hint_with_no_json_form_do_not_count():
    local = fastapi.FastAPI()

    class Row:
        name, password_hash = "ada", "s3cret"

    @local.get("/", response_model=User)
    @local.head("/", response_model=None)
    def find() -> Row:
        return Row()

    assert json.loads(tool(find).invoke_sync().text) == {"userName": "dear ada", "nickname": None}


def admins_only():
    raise fastapi.HTTPException(403, "Admins only.")


@pytest.mark.parametrize("place", ["route", "router", "include_router", "app", "mounted app"])
def test_the_dependencies_around_a_route_can_refuse_the_call(place):
    def guard(here):
        return {"dependencies": [fastapi.Depends(admins_only)] if here in place.split() else []}

    wiped, inner, part = [], fastapi.FastAPI(**guard("app")), fastapi.APIRouter(**guard("router"))

    @part.delete("/", **guard("route"))
    def wipe():
        wiped.append(True)

    inner.include_router(part, **guard("include_router"))
    outer = inner
    if place == "mounted app":
        outer = fastapi.FastAPI()
        outer.mount("/", inner)
        del inner
    assert TestClient(outer).delete("/").status_code == 403
    assert (tool(wipe).invoke_sync().text, wiped) == ("Admins only.", [])
    assert not Toolset([wipe], overrides={admins_only: lambda: None}).invoke_sync("wipe").is_error
    assert wiped == [True]


def test_an_app_that_is_made_after_the_tool_and_before_the_export_counts():
    part = fastapi.APIRouter()

    @part.delete("/")
    def wipe():
        return "wiped"

    tools = Toolset([wipe])
    local = fastapi.FastAPI()
    local.include_router(part, dependencies=[fastapi.Depends(admins_only)])
    assert Host(tools).call_sync("wipe", {}).text == "Admins only."


def test_a_dependency_of_the_route_that_needs_a_request_is_an_error_at_export():
    def check_key(key: str = fastapi.Header()):
        pass

    local = fastapi.FastAPI(dependencies=[fastapi.Depends(check_key)])

    @local.get("/")
    def find():
        return STORED

    with pytest.raises(
        DefinitionError, match=r"FastAPI route depends on the provider .*check_key.*overrides="
    ):
        Host([find])


@pytest.mark.parametrize(
    "endpoint", [lambda table: table.find, lambda table: table], ids=["method", "object"]
)
def test_each_instance_has_its_own_route(endpoint):
    local = fastapi.FastAPI()

    class Table:
        def find(self):
            return STORED

        __call__ = find

    public, private, unserved = Table(), Table(), Table()
    local.add_api_route("/public", endpoint(public), response_model=User)
    local.add_api_route("/private", endpoint(private), response_model=StoredUser)
    texts = [tool(endpoint(table)).invoke_sync().text for table in (public, private, unserved)]
    assert [("s3cret" in text, "dear" in text) for text in texts] == [
        (False, True),
        (True, True),
        (True, False),
    ]


def test_a_route_whose_app_is_deep_inside_another_object():
    made, find = make_app()
    server = SimpleNamespace(parts=[made])
    del made
    assert json.loads(tool(find).invoke_sync().text) == {"userName": "dear ada", "nickname": None}
    assert server.parts


def test_a_route_that_hid_fields_and_is_gone_is_an_error():
    made, find = make_app()
    made.routes[-1].original_router.routes.clear()
    made.routes.clear()
    with pytest.raises(DefinitionError, match="Keep the app in a variable"):
        Host([find])


@pytest.mark.parametrize(
    ("response", "text", "is_error"),
    [
        (fastapi.Response(status_code=204), "HTTP status 204.", False),
        (fastapi.responses.JSONResponse({"city": "Zürich"}), '{"city":"Zürich"}', False),
        (
            fastapi.responses.JSONResponse({"detail": "No such user."}, 404),
            '{"detail":"No such user."}',
            True,
        ),
        (fastapi.responses.PlainTextResponse("s3cret", 503), "It failed with HTTP status 503.", True),
        (fastapi.responses.RedirectResponse("/users/1"), "[redirect: /users/1]", False),
    ],
)
def test_a_response_reads_as_over_http(response, text, is_error):
    local = fastapi.FastAPI()

    @local.get("/", response_model=User)
    def find():
        return response

    result = tool(find).invoke_sync()
    assert (result.text, result.is_error) == (text, is_error)


def test_a_response_with_a_file_is_media_and_one_with_work_left_is_an_error(tmp_path):
    def answering(response):
        return tool(lambda: response, name="answer").invoke_sync()

    (path := tmp_path / "chart.png").write_bytes(data := b"\x89PNG\r\n\x1a\n")
    for response in (fastapi.responses.FileResponse(path), fastapi.Response(data, media_type="image/png")):
        [image] = answering(response).content
        assert (type(image), image.data) == (Image, data)
    assert answering(fastapi.responses.StreamingResponse(iter("ab"))).is_error
    assert answering(fastapi.Response("Sent.", background=fastapi.BackgroundTasks())).is_error


def test_a_route_with_no_body_sends_none():
    local = fastapi.FastAPI()

    @local.delete("/", status_code=204)
    def remove():
        return STORED

    assert TestClient(local).delete("/").text == ""
    assert (tool(remove).invoke_sync().text, tool(remove).output_schema) == ("(no output)", None)


def test_a_guard_opens_before_an_async_provider_also_with_an_executor():
    local, charged = fastapi.FastAPI(), []

    async def charge():
        charged.append(True)

    @local.post("/", dependencies=[fastapi.Depends(admins_only)])
    def order(_=fastapi.Depends(charge)): ...

    with ThreadPoolExecutor(1) as executor:
        assert (tool(order, executor=executor).invoke_sync().text, charged) == ("Admins only.", [])


ROUTER = """
from fastapi import APIRouter
router = APIRouter()

@router.delete("/")
def wipe():
    return "wiped"
"""
FACTORY = """
from fastapi import Depends, FastAPI, HTTPException
from {package}.routers import admin

def admins_only():
    raise HTTPException(403, "Admins only.")

def create_app():
    app = FastAPI()
    app.include_router(admin.router, {guard})
    return app
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Writes a package with a router and, at the given path, a factory of an app around it. Gives the route."""
    package = f"app_{tmp_path.name}"
    monkeypatch.syspath_prepend(tmp_path)

    def write(path, guard):
        (tmp_path / package / "routers").mkdir(parents=True)
        (tmp_path / package / "routers/admin.py").write_text(ROUTER)
        (tmp_path / path.format(package)).parent.mkdir(exist_ok=True)
        (tmp_path / path.format(package)).write_text(FACTORY.format(package=package, guard=guard))
        return importlib.import_module(f"{package}.routers.admin").wipe

    yield write
    for name in [name for name in sys.modules if name.startswith(package)]:
        del sys.modules[name]


@pytest.mark.parametrize("path", ["{}/main.py", "{}_main.py", "{}_server/main.py"])
@pytest.mark.parametrize(
    "guard", ["dependencies=[Depends(admins_only)]", "**{'dependencies': [Depends(admins_only)]}"]
)
def test_a_router_waits_for_the_app_that_guards_it_wherever_that_is_held(project, tmp_path, path, guard):
    tools, path = Toolset([project(path, guard)]), path.format(f"app_{tmp_path.name}")
    with pytest.raises(DefinitionError, match=f"dependencies that {path} adds may be skipped"):
        tools.invoke_sync("wipe")
    main = importlib.import_module(path.removesuffix(".py").replace("/", "."))
    server = SimpleNamespace(parts=[main.create_app()])
    assert TestClient(server.parts[0]).delete("/").status_code == 403
    assert tools.invoke_sync("wipe").text == "Admins only."


def test_a_router_needs_no_app_if_that_adds_no_dependencies(project):
    assert tool(project("{}/main.py", guard="")).invoke_sync().text == "wiped"


def test_a_provider_that_the_app_has_replaced_is_not_opened():
    local, opened = fastapi.FastAPI(), []

    def database():
        opened.append("real")

    @local.delete("/")
    def wipe(_=fastapi.Depends(database)): ...

    made = tool(wipe)
    assert not made.invoke_sync().is_error
    local.dependency_overrides[database] = lambda: opened.append("test")
    assert "overrides=app.dependency_overrides" in str(made.invoke_sync().exception)
    assert not Toolset([made], overrides=local.dependency_overrides).invoke_sync("wipe").is_error
    assert opened == ["real", "test"]


def test_a_router_or_an_app_is_no_tool():
    for holder in (app, router):
        with pytest.raises(DefinitionError, match="List the functions of the routes"):
            Toolset([holder])

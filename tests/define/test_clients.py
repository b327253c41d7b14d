"""`Toolset.from_object` on clients that were not written to be tools."""

import logging
import shutil
import sqlite3
import threading

import pytest

from define.checks import properties, value
from toolcast import DefinitionError, Toolset, dialects, tool


class Store:
    def get(self, key: str) -> str:
        return f"value of {key}"

    def get_secret(self, key: str) -> str: ...
    def put(self, key: str) -> None: ...
    def attach(self, conn: sqlite3.Connection) -> None: ...
    def _compact(self) -> None: ...


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ({"include": ["put", "get"]}, ["put", "get"]),
        ({"include": "get*"}, ["get", "get_secret"]),
        ({"include": ["get", "g?t"]}, ["get"]),
        ({"include": ["get*"], "exclude": ["*_secret"]}, ["get"]),
        ({"include": ["get"], "exclude": ["get"]}, []),
        ({"exclude": ["attach", "delete_*"]}, ["get", "get_secret", "put"]),
        ({"include": ["*"], "exclude": "attach"}, ["get", "get_secret", "put"]),
        ({"include": ["_compact"]}, ["_compact"]),
        ({"include": []}, []),
    ],
)
def test_include_and_exclude_take_names_and_patterns(options, names):
    assert list(Toolset.from_object(Store(), **options)) == names


@pytest.mark.parametrize("option", ["include", "exclude"])
def test_a_misspelt_name_is_an_error(option):
    with pytest.raises(DefinitionError, match=f"{option}= has 'get_secrte'.*'get_secret'"):
        Toolset.from_object(Store(), **{option: ["get_secrte"]}, skip_invalid=True)


def test_a_marked_method_is_chosen_by_either_name_and_keeps_its_options():
    class Bank:
        @tool(name="pay", approval=True)
        def transfer(self) -> None: ...

        @tool
        def balance(self) -> int: ...

    for name in ("pay", "transfer"):
        assert Toolset.from_object(Bank(), include=[name])["pay"].approval
        assert list(Toolset.from_object(Bank(), exclude=[name])) == ["balance"]


def test_skip_invalid_logs_each_method_and_goes_on(caplog):
    with caplog.at_level(logging.WARNING, "toolcast"):
        tools = Toolset.from_object(Store(), skip_invalid=True)
    assert list(tools) == ["get", "get_secret", "put"]
    [line] = caplog.messages
    assert "Store.attach" in line
    assert "sqlite3.Connection" in line


def test_the_error_is_a_few_lines_however_many_methods_fail():
    def bad(self, a: sqlite3.Connection, b: sqlite3.Cursor, c: threading.Thread): ...

    with pytest.raises(DefinitionError) as caught:
        Toolset.from_object(type("Wide", (), {f"method_{n}": bad for n in range(50)})())
    text = str(caught.value)
    assert "50 of the 50" in text
    assert "skip_invalid" in text
    assert len(text.splitlines()) <= 6
    assert len(text) < 1500


def test_an_inherited_key_is_resolved_in_the_module_of_its_base(load):
    module = load(
        """
        from request_options import Options
        class Query(Options):
            text: str
        def search(query: Query): return query
        """,
        postponed=False,
        request_options="""
            from typing_extensions import TYPE_CHECKING, NotRequired, TypedDict
            from datetime import date
            if TYPE_CHECKING:
                from threading import Thread
            class Options(TypedDict):
                day: NotRequired["date"]
                worker: NotRequired["str | Thread"]
        """,
    )
    query = {"text": "tea", "worker": "a", "day": "2027-01-02"}
    assert value(module.search, {"query": query})["day"].year == 2027


def test_a_recursive_alias_among_the_keys_of_unpack(load):
    module = load("""
        Json = int | Sequence["Json"] | Mapping[str, "Json"]
        class Options(TypedDict, total=False):
            json: Json
        def post(**options: Unpack[Options]): return options
    """)
    assert list(properties(module.post)) == ["json"]
    assert value(module.post, {"json": {"a": [1, [2]]}}) == {"json": {"a": [1, [2]]}}


def test_a_response_that_stands_for_its_body_is_not_sent_as_its_keys():
    class Response:
        body = {"hits": 3}

        def __getattr__(self, name):
            return getattr(self.body, name)

        def __getitem__(self, key):
            return self.body[key]

        def __iter__(self):
            return iter(self.body)

    assert tool(lambda: Response(), name="search").invoke_sync().text == '{"hits":3}'


def answer(tools, name, /, **arguments):
    result = tools[name].invoke_sync(tools[name].encode(**arguments))
    assert not result.is_error, (result.text, result.exception)
    return result.text


@pytest.mark.parametrize("dialect", [dialects.PORTABLE, dialects.OPENAI_STRICT], ids=repr)
def test_real_calls_on_redis(dialect):
    client = pytest.importorskip("fakeredis").FakeRedis()
    chosen = ["set", "get", "incrby", "ttl", "hset", "hgetall", "rpush", "lrange", "zadd", "zrange", "delete"]
    tools = {
        name: made.in_dialect(dialect) for name, made in Toolset.from_object(client, include=chosen).items()
    }
    answer(tools, "set", name="city", value="大阪", ex=600)
    assert client.get("city") == "大阪".encode()
    assert 0 < int(answer(tools, "ttl", name="city")) <= 600
    assert "大阪" in answer(tools, "get", name="city")
    assert answer(tools, "incrby", name="visits", amount=2) == "2"
    answer(tools, "hset", name="user", mapping={"name": "Ada"})
    assert answer(tools, "hgetall", name="user") == '{"name":"Ada"}'
    answer(tools, "rpush", name="queue", values=["a", "b"])
    assert answer(tools, "lrange", name="queue", start=0, end=-1) == '["a","b"]'
    answer(tools, "zadd", name="scores", mapping={"a": 1.5})
    assert answer(tools, "zrange", name="scores", start=0, end=-1, withscores=True) == '[["a",1.5]]'
    assert answer(tools, "delete", names=["city", "queue"]) == "2"


def test_real_calls_on_a_git_repository(tmp_path):
    if not shutil.which("git"):
        pytest.skip("GitPython needs the git command")
    git = pytest.importorskip("git")
    with git.Repo.init(tmp_path, initial_branch="main") as repo:
        (tmp_path / "notes.txt").write_text("tea")
        repo.index.add(["notes.txt"])
        author = git.Actor("Test", "test@example.com")
        first = repo.index.commit("Add notes", author=author, committer=author, skip_hooks=True)
        tools = Toolset.from_object(repo, skip_invalid=True)
        assert answer(tools, "is_dirty") == "false"
        assert "Add notes" in answer(tools, "iter_commits", rev="main")
        assert first.hexsha in answer(tools, "commit", rev="HEAD")
        assert "notes.txt" in answer(tools, "tree")
        assert "draft" in answer(tools, "create_head", path="draft")
        assert repo.heads.draft.commit == first

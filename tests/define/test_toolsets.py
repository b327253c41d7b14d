"""Toolsets, and finding the tools of an object, a module or a folder."""

import functools
import sys
import textwrap

import pytest
from pydantic import BaseModel, ConfigDict, field_validator

from toolcast import DefinitionError, Tool, Toolset, tool


def one():
    return 1


@tool(read_only=True)
def two():
    return 2


def test_a_toolset_is_an_ordered_read_only_mapping():
    tools = Toolset([two, Toolset([one]), tool(one, name="three")], name="shop")
    assert (list(tools), tools.name, tools["two"]) == (["two", "one", "three"], "shop", two)
    with pytest.raises(TypeError):
        tools["four"] = two


@pytest.mark.parametrize("items", [[one, one], [two, Toolset([two])], [None], ["one"], [5]])
def test_a_duplicate_or_a_stray_item_is_an_error(items):
    with pytest.raises(DefinitionError):
        Toolset(items)


def test_prefixed_and_filtered_leave_the_original_alone():
    tools = Toolset([one, two], name="shop")
    changed = tools.prefixed("x").filtered(lambda item: item.read_only)
    assert (list(changed), changed.name, changed.invoke_sync("x_two").value) == (["x_two"], "shop", 2)
    assert list(tools.prefixed("x_")) == ["x_one", "x_two"]
    assert list(tools) == ["one", "two"]
    with pytest.raises(DefinitionError):
        tools.prefixed("x" * 62)


def test_an_objects_marked_methods_are_its_only_tools():
    class Base:
        @tool
        def inherited(self):
            return self

        @tool
        def withdrawn(self): ...

    class Shop(Base):
        withdrawn = None

        @tool(name="renamed")
        def marked(self): ...

        again = marked

        def public(self): ...

    shop = Shop()
    tools = Toolset.from_object(shop)
    assert list(tools) == ["inherited", "renamed"]
    assert tools["inherited"].fn() is shop


def test_else_its_public_methods_are():
    def unwrapped(method):
        return lambda self: method(self)

    class Shop:
        rate = 2
        Error = ValueError

        def plain(self, n: int):
            return n * self.rate

        @unwrapped
        def decorated(self): ...
        @classmethod
        def of_class(cls): ...
        @staticmethod
        async def static(): ...
        def _private(self): ...

        five = functools.partialmethod(plain, 5)

        @property
        def never_read(self):
            raise AssertionError

        @functools.cached_property
        def nor_this(self):
            raise AssertionError

    tools = Toolset.from_object(Shop())
    assert list(tools) == ["plain", "decorated", "of_class", "static", "five"]
    assert tools.invoke_sync("five").value == 10


def test_a_library_base_adds_no_tools():
    class Model(BaseModel):
        n: int = 1

        def model_post_init(self, context): ...
        @field_validator("n")
        @classmethod
        def positive(cls, n): ...
        def mine(self): ...

    class Marked(BaseModel):
        model_config = ConfigDict(ignored_types=(Tool,))

        @tool
        def mine(self): ...

    class Table(dict):
        def mine(self): ...

    for obj in (Model(), Marked(), Table()):
        assert list(Toolset.from_object(obj)) == ["mine"]


def test_the_faults_of_an_object_come_together():
    class Shop:
        def first(self, x: type): ...
        def second(self, x: type): ...

    with pytest.raises(DefinitionError, match=r"(?s)first.*second"):
        Toolset.from_object(Shop())
    for wrong in (Shop, object()):
        with pytest.raises(DefinitionError):
            Toolset.from_object(wrong)


OTHER = "from toolcast import tool\n@tool\ndef theirs(): ..."
TWO = "@tool\ndef a(): ...\ndef b(): ...\n"


@pytest.mark.parametrize(
    ("source", "names"),
    [
        (TWO + "tools = Toolset([b])", ["b"]),
        (TWO + "part = Toolset([b])\nwhole = Toolset([part.prefixed('x'), a])", ["x_b", "a"]),
        (TWO + "__all__ = ['b']\nalias = a", ["a"]),
        ("def a(): ...\ndef b(): ...\nclass C: ...\nN = 1\n__all__ = ['b', 'C', 'N']", ["b"]),
        (TWO + "from other import theirs", ["a"]),
        (TWO + "from other import theirs\n__all__ = ['a', 'theirs']", ["a", "theirs"]),
        (TWO + "from other import theirs\nmine = tool(theirs, name='mine')", ["a", "mine"]),
        ("from other import theirs\ndef b(): ...\n__all__ = ['b']", ["b"]),
        ("from other import theirs", ["theirs"]),
    ],
)
def test_the_tools_of_a_module(load, source, names):
    module = load(source, other=OTHER)
    for given in (module, module.__name__, module.__file__):
        assert list(Toolset.from_module(given)) == names


def test_a_module_without_tools_is_an_error(load):
    for wrong in (load("def a(): ..."), "no_such_module", "no_such_file.py", 5):
        with pytest.raises(DefinitionError):
            Toolset.from_module(wrong)


def write(folder, **files):
    folder.mkdir(exist_ok=True, parents=True)
    for stem, text in files.items():
        (folder / f"{stem}.py").write_text(
            f"from toolcast import Toolset, tool\n{textwrap.dedent(text)}", "utf-8"
        )
    return folder


def test_a_folder_in_the_order_of_its_files(tmp_path):
    write(tmp_path, b=TWO, a="def c(): ...\n__all__ = ['c']", notes="", _private="raise SystemExit")
    write(
        tmp_path,
        json="import json\n@tool\ndef d(): return json.dumps(1)",
        **{"my-tools.v2": "@tool\ndef e(): ..."},
    )
    path = list(sys.path)
    tools = Toolset.from_folder(tmp_path)
    assert (list(tools), tools.invoke_sync("d").value, sys.path) == (["c", "a", "d", "e"], "1", path)


@pytest.mark.parametrize(
    ("encoding", "newline", "head"),
    [("utf-8", "\r\n", ""), ("utf-8-sig", "\r\n", ""), ("latin-1", "\n", "# coding: latin-1\n")],
)
def test_files_as_editors_save_them(tmp_path, encoding, newline, head):
    source = (
        f"{head}from typing import TYPE_CHECKING\nfrom toolcast import tool\nif TYPE_CHECKING:\n"
        '\tfrom datetime import date\n@tool\ndef f(day: "date"):\n\t"""Météo.\n\n\tArgs:\n\t\tday: Jour visé.\n\t"""\n'
    )
    (folder := tmp_path / "mes outils é").mkdir()
    (folder / "météo.py").write_text(source, encoding, newline=newline)
    f = Toolset.from_folder(folder)["f"]
    assert f.description == "Météo."
    assert f.input_schema["properties"] == {
        "day": {"type": "string", "format": "date", "description": "Jour visé."}
    }


@pytest.mark.parametrize("statement", ["import store", "from . import store", "from lib.deep import store"])
def test_siblings_share_one_module_and_folders_do_not(tmp_path, statement):
    for name in ("left", "right"):
        folder = write(
            tmp_path / name,
            store=f"items = ['{name}']\n@tool\ndef add(): items.append('added')",
            a=f"{statement}\nfrom store import add\n@tool\ndef early(): return store.items",
            z=f"@tool\ndef late():\n    {statement}\n    return store.items",
        )
        write(folder / "lib", deep="import store")
        tools = Toolset.from_folder(folder)
        tools.invoke_sync("add")
        assert list(tools) == ["early", "add", "late"]
        assert tools.invoke_sync("early").value == tools.invoke_sync("late").value == [name, "added"]
    assert "store" not in sys.modules


def test_one_file_may_gather_the_others(tmp_path):
    write(tmp_path, a=TWO, b="def c(): ...\npart = Toolset([c])")
    write(tmp_path, main="from a import a\nfrom b import part\ntools = Toolset([a, part]).prefixed('x')")
    assert list(Toolset.from_folder(tmp_path)) == ["x_a", "x_c"]


def test_a_folder_inside_a_package_is_imported_under_its_own_name(tmp_path, monkeypatch):
    write(tmp_path / "own_app", __init__="", db="rows = []")
    write(tmp_path / "own_app" / "tools", a="from ..db import rows\n@tool\ndef f(): return rows")
    monkeypatch.syspath_prepend(tmp_path)
    assert Toolset.from_folder(tmp_path / "own_app" / "tools")["f"] is sys.modules["own_app.tools.a"].f


def test_a_changed_file_is_read_again(tmp_path):
    write(tmp_path, _settings="N = 1", a="from _settings import N\n@tool\ndef f(): return N")
    first = Toolset.from_folder(tmp_path)
    assert Toolset.from_folder(tmp_path)["f"] is first["f"]
    write(tmp_path, _settings="N = 2")
    assert (Toolset.from_folder(tmp_path).invoke_sync("f").value, first.invoke_sync("f").value) == (2, 1)


@pytest.mark.parametrize(
    "source",
    [
        "def (",
        "import no_such_module",
        "raise SystemExit(0)",
        "\0",
        "@tool\ndef f(x: type): ...",
        "def f(x: type): ...\n__all__ = ['f']",
        "@tool\ndef f(x: 'Later'): ...\nclass Later: ...",
    ],
)
def test_every_broken_file_is_named_until_it_is_mended(tmp_path, source):
    write(tmp_path, good=TWO, bad=source, worse=source)
    with pytest.raises(DefinitionError, match=r"(?s)bad\.py.*worse\.py"):
        Toolset.from_folder(tmp_path)
    write(tmp_path, bad="", worse="")
    assert list(Toolset.from_folder(tmp_path)) == ["a"]


def test_a_missing_or_empty_folder_is_an_error(tmp_path):
    for path in (tmp_path, tmp_path / "missing"):
        with pytest.raises(DefinitionError):
            Toolset.from_folder(path)


@pytest.mark.parametrize("middleware", [one, ["one"]])
def test_middleware_must_be_a_list_of_functions(middleware):
    with pytest.raises(DefinitionError, match="middleware= takes a list"):
        Toolset([one], middleware=middleware)


def test_an_object_in_place_of_functions_points_at_from_object():
    with pytest.raises(DefinitionError, match=r"not from module objects.*Toolset\.from_module"):
        Toolset([textwrap])

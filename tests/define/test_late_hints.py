"""A hint that is evaluated after its `def` has the values of that time, or the tool is refused."""

import sys

import pytest

from define.checks import properties, value
from toolcast import DefinitionError

HEAD = """
        from pydantic import BaseModel, Field
        from toolcast import Depends
        def user(): return "global"
        def named(name): return lambda: name
        def hidden(factory): return lambda *arguments: factory(*arguments)
        made = []
"""
WHO = "who: Annotated[str, Depends(user)]"


@pytest.fixture(params=[True, False] if sys.version_info >= (3, 14) else [True])
def run(load, request):
    return lambda source: load(HEAD + source, request.param)


def answers(functions):
    """What each function returns as a tool, with `?` for one that is refused."""

    def answer(fn):
        try:
            return value(fn)
        except DefinitionError as error:
            return "?" if "is gone" in str(error) else str(error)

    return "".join(map(answer, functions))


@pytest.mark.parametrize("body", ["return who", "return who if user else ''"])
@pytest.mark.parametrize("provider", ["user", "lambda user=user: user()"])
def test_a_loop_in_a_factory_that_has_returned(run, body, provider):
    module = run(f"""
        def make(early):
            for user in map(named, "ab"):
                @early
                def f(who: Annotated[str, Depends({provider})]): {body}
                yield f
    """)
    assert answers([*module.make(lambda fn: fn)]) == "??"
    assert answers([*module.make(module.tool)]) == "ab"


@pytest.mark.parametrize(
    "source",
    [
        f"for user in map(named, 'ab'):\n    def f({WHO}): return who\n    made.append(f)",
        f"for user in map(named, 'ab'):\n    @made.append\n    def f({WHO}): return who",
        f"for user in map(named, 'ab'):\n    if not made:\n        def f({WHO}): return who\n        made += f, f",
        f"for user in map(named, 'ab'):\n    class S:\n        def f(self, {WHO}): return who\n    made.append(S().f)",
        f"def make():\n    def f({WHO}): return who\n    return f\nfor user in map(named, 'ab'): made.append(make())",
        f"def user(): return 'a'\ndef f({WHO}): return who\ndef user(): return 'b'\nmade += f, f",
        f"for n in 'ab':\n    def user(n=n): return n\n"
        f"    if not made:\n        def f({WHO}): return who\n        made += f, f",
        f"user = named('a')\ndef f({WHO}): return who\nuser = named('b')\nmade += f, f",
    ],
)
@pytest.mark.parametrize("where", ["module", "function"])
@pytest.mark.parametrize("when", ["while it runs", "afterwards"])
def test_a_variable_that_was_assigned_again(run, source, where, when):
    lines = [*source.splitlines(), "seen = check(made[:1])"]
    if where == "function":
        lines = [
            "def outer(made):",
            *(f"    {line}" for line in lines),
            "    return seen",
            "seen = outer(made)",
        ]
    check = (
        "from define.test_late_hints import answers as check" if when == "while it runs" else "check = len"
    )
    module = run("".join(f"\n        {line}" for line in [check, *lines]))
    assert (module.seen if when == "while it runs" else answers(module.made[:1])) == "?"


FACTORY = f"""
                def user(): return "a"
                def f({WHO}): return who
                def g(who: Annotated[str, Depends(everyones)]): return who
                return f, g
"""


@pytest.mark.parametrize(
    "source",
    [
        f"@hidden\n        def make():{FACTORY}        made = make()",
        f"def make():{FACTORY}        made = make()\n        del make",
        f"def make():{FACTORY}        made = make()\n        def make(): ...",
        f"class Kit:\n            @property\n            def tools(self):{FACTORY}        made = Kit().tools",
    ],
)
def test_a_factory_that_cannot_be_reached_by_its_name(run, source):
    module = run(f"\n        everyones = named('!')\n        {source}")
    assert answers(module.made) in ("?!", "a!")  # A lazy hint keeps its local names.


def test_a_dataclass_from_a_factory_that_has_returned(run):
    module = run(f"""
        import dataclasses
        def make(user, early):
            @dataclasses.dataclass
            class Account:
                {WHO}
            @early
            def f(account=Depends(Account)): return account.who
            return f
    """)
    assert answers([module.make(module.named("a"), module.tool)]) == "a"
    assert answers([module.make(module.named("a"), lambda fn: fn)]) in (
        "?",
        "a",
    )  # Lazily, it keeps the name.


def test_a_factory_with_no_source():
    module = {"__name__": "typed_in"}
    source = f"\n        from typing import Annotated\n{HEAD}\n        @hidden\n        def make():{FACTORY}"
    exec(f"from __future__ import annotations\nif True:{source}", module)
    assert answers(module["make"]()[:1]) == "?"


def test_a_function_from_another_call_of_the_factory_that_is_running(run):
    module = run(f"""
        def make(user, check, earlier):
            before = check(earlier)
            def f({WHO}): return who
            f.__name__ = f.__qualname__ = "renamed"
            return [f], before + check([*earlier, f])
    """)
    first, seen = module.make(module.named("a"), answers, [])
    assert seen == "a"
    assert module.make(module.named("b"), answers, first)[1] in ("??b", "aab")


def test_types_bounds_and_return_hints_are_guarded_too(run):
    module = run("""
        class Public(BaseModel):
            name: str
        class Stored(Public):
            password: str
        for kind, most, shown in [(int, 1, Public), (str, 2, Stored)]:
            def by_type(n: kind): ...
            def by_bound(n: Annotated[int, Field(le=most)]): ...
            def by_result() -> shown: return Stored(name="ann", password="hunter2")
            made.append([by_type, by_bound, by_result, tool(by_type), tool(by_bound), tool(by_result)])
    """)
    *late, by_type, by_bound, by_result = module.made[0]
    assert answers(late) == "???"
    assert properties(by_type)["n"] == {"type": "integer"}
    assert properties(by_bound)["n"]["maximum"] == 1
    assert by_result.invoke_sync().text == '{"name":"ann"}'


def test_a_return_hint_that_is_gone_does_not_let_hidden_fields_through(run):
    module = run("""
        class Public(BaseModel):
            name: str
        class Stored(Public):
            password: str
        def make(Shown):
            def f() -> Shown: return Stored(name="ann", password="hunter2")
            return f
    """)
    try:
        assert module.tool(module.make(module.Public)).invoke_sync().text == '{"name":"ann"}'
    except DefinitionError as error:
        assert "'Shown'" in str(error)


def test_a_subclass_does_not_change_the_hints_of_its_base(run):
    module = run("""
        class Base:
            MOST = 3
            def f(self, n: Annotated[int, Field(le=MOST)]): ...
        class Heir(Base):
            MOST = 500
    """)
    assert properties(module.Heir().f)["n"]["maximum"] == 3


def test_what_is_read_again_at_the_first_call_keeps_its_own_round(run):
    module = run(f"""
        for user in map(named, "ab"):
            def account({WHO}): return who
            @tool
            def through_a_provider(who: str = Depends(account)): return who
            @tool
            def waiting({WHO}, later: Later | None = None): return who
            made += through_a_provider, waiting
        class Later(BaseModel): ...
    """)
    assert answers(module.made) == "aabb"


def test_ordinary_code_is_not_refused(run):
    module = run(f"""
        try:
            from nowhere import user
        except ImportError:
            user = named("a")
        def before({WHO}): return who
        def further_down(who: Annotated[str, Depends(chosen)]): return who
        def late_on_purpose(who: Annotated[str, Depends(lambda: SETTING)]): return who
        if made:
            chosen = named("x")
        else:
            chosen = named("b")
        SETTING = None
        made += before, further_down, tool(lambda who=Depends(late_on_purpose): who, name="f")
        class Service:
            def method(self, who: Annotated[str, Depends(lambda: SETTING)]): return who
        made.append(Service().method)
        SETTING = "c"
        for _ in "d":
            def in_a_loop(who: Annotated[str, Depends(fixed)]): return who
        fixed = named("d")

        import dataclasses
        @dataclasses.dataclass
        class Account:
            who: Annotated[str, Depends(fixed)]
        def through_a_dataclass(account: Annotated[Account, Depends(Account)]): return account.who
        made.append(through_a_dataclass)

        def first_match(user=None):
            user = user or named("x")
            for name in "xey":
                user = named(name)
                if name == "e":
                    def f({WHO}): return who if user else ""
                    break
            return f
        def with_a_comprehension():
            def f({WHO}): return who
            return [f for user in "1"]
        def reused_afterwards(user):
            def f({WHO}): return who
            done = tool(f)
            user = None
            return done
        made += in_a_loop, first_match(), *with_a_comprehension(), reused_afterwards(named("f"))
        if __name__ == "__main__":
            user = None
    """)
    assert answers(module.made) == "abccddeaf"


@pytest.mark.skipif(sys.version_info < (3, 12), reason="needs type parameters")
def test_a_generic_function_in_a_loop(run):
    module = run(f"""
        def make(early):
            for user in map(named, "ab"):
                @early
                def f[T: int]({WHO}, n: T = 0): return who
                yield f
    """)
    assert answers([*module.make(module.tool)]) == "ab"
    assert answers([*module.make(lambda fn: fn)]) == "??"

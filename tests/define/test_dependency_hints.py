"""A `Depends` is filled by the provider that was written, or the tool is refused. The model never fills it."""

import dataclasses
from typing import Annotated, NamedTuple

import pytest
from pydantic import BaseModel, Field
from typing_extensions import TypeAliasType, TypedDict

from define.checks import fault, properties, value
from toolcast import DefinitionError, Depends


def current_user() -> str:
    return "alice"


User = TypeAliasType("User", Annotated[str, Depends(current_user)])


class InModel(BaseModel):
    user: Annotated[str, Depends(current_user)]


class AsModelDefault(BaseModel):
    user: str = Depends(current_user)


class StillText(BaseModel):
    user: "Annotated[str, Depends(defined_later)]"


def defined_later() -> str:
    return "alice"


@dataclasses.dataclass
class AsDataclassDefault:
    user: str = Depends(current_user)


class AsTupleDefault(NamedTuple):
    user: str = Depends(current_user)


class InTypedDict(TypedDict):
    user: User


@pytest.mark.parametrize(
    "hint",
    [InModel, AsModelDefault, StillText, AsDataclassDefault, AsTupleDefault, InTypedDict, list[User]],
    ids=str,
)
def test_a_marker_inside_an_argument_is_refused(hint):
    def required(request: hint): ...

    def optional(request: dict[str, hint] | None = None): ...

    assert "a parameter of its own" in fault(required)
    assert "a parameter of its own" in fault(optional)


def test_a_marker_on_a_variadic_parameter_is_refused():
    def star(*user: User): ...

    def stars(**user: User): ...

    assert "a parameter of its own" in fault(star)
    assert "a parameter of its own" in fault(stars)


def test_fastapis_markers_inside_an_argument_are_refused():
    fastapi = pytest.importorskip("fastapi")

    class Depending(BaseModel):
        user: str = fastapi.Depends(current_user)

    class FromHeader(BaseModel):
        user: str = fastapi.Header()

    def depending(request: Depending): ...

    def from_header(request: FromHeader): ...

    def stars(**user: Annotated[str, fastapi.Header()]): ...

    for fn in (depending, from_header, stars):
        assert "a parameter of its own" in fault(fn)


def test_a_depends_in_place_of_the_type_says_where_it_belongs():
    def f(user: Depends(current_user)): ...

    assert "`user: Annotated[TheType, Depends(provider)]`" in fault(f)


def test_a_provider_whose_depends_was_forgotten_is_not_left_to_the_model():
    def from_deps(ctx: dict): ...

    def from_request(request): ...

    def from_another(user: User, scope: str = "all"): ...

    for provider in (current_user, from_deps, from_request, from_another):

        def f(user: Annotated[str, provider]): ...

        def optional(user: Annotated[str, provider] | None = None): ...

        assert f"Write Depends({provider.__name__})" in fault(f)
        assert f"Write Depends({provider.__name__})" in fault(optional)


def test_nor_is_a_fastapi_provider():
    fastapi = pytest.importorskip("fastapi")

    def from_header(token: str = fastapi.Header()): ...

    def f(user: Annotated[str, from_header]): ...

    assert "Write Depends(from_header)" in fault(f)


@pytest.mark.parametrize(
    "function",
    [
        lambda value: value,
        lambda old=None, new=None, **options: new,
        lambda ctx, value: value,
        lambda *values: 0,
        Field,
        len,
    ],
)
def test_another_function_in_annotated_is_passed_over(function):
    def f(n: Annotated[int, function]):
        return n

    assert value(f, {"n": 1}) == 1


def test_a_provider_that_wants_the_deps_is_told_how_to_get_them():
    def provider(app: dict): ...

    def f(user: str = Depends(provider)): ...

    with pytest.raises(DefinitionError, match=r"'app'.*name it ctx"):
        value(f)


@pytest.fixture
def run(load):
    """Loads postponed source in which a global `user` waits to be mistaken for a local one."""

    def run(source):
        head = '\n        from toolcast import Depends\n        def user(): return "global"\n'
        return load(head + source)

    return run


def test_the_type_of_a_dependency_need_not_resolve(run):
    module = run("""
        def annotated(n: int, who: Annotated[Nowhere, Depends(user)]): return who
        def default(n: int, who: nowhere.User = Depends(user)): return who
    """)
    for fn in (module.annotated, module.default):
        assert list(properties(fn)) == ["n"]
        assert value(fn, {"n": 1}) == "global"


def test_a_provider_that_does_not_resolve_is_refused(run):
    assert "nowhere" in fault(
        run("""
        def f(who: Annotated[str, Depends(nowhere)]): ...
    """).f
    )


@pytest.mark.parametrize("provider", ["user", "lambda: user()"])
def test_a_local_provider_is_found_while_its_function_runs(run, provider):
    module = run(f"""
        def make(name):
            def user(): return name
            @tool
            def f(who: Annotated[str, Depends({provider})]): return who
            return f
    """)
    assert [value(made) for made in map(module.make, "ab")] == ["a", "b"]


@pytest.mark.parametrize(
    "hint", ["Annotated[str, Depends(user)]", "Annotated[str, Depends(lambda: user())]", "Who"]
)
def test_a_local_provider_that_is_gone_is_not_taken_for_a_global_one(run, hint):
    module = run(f"""
        Who = Annotated[str, Depends(user)]
        def make(name):
            def user(): return name
            Who = Annotated[str, Depends(user)]
            def f(who: {hint}): return who
            return f
        def outer(who: str = Depends(make("a"))): return who
    """)
    assert "is gone" in fault(module.make("a"))
    with pytest.raises(DefinitionError, match="is gone"):
        value(module.outer)


def test_what_is_not_really_gone_still_resolves(run):
    module = run("""
        import datetime
        from decimal import Decimal
        def make(date):
            from decimal import Decimal
            def user(): return date
            def f(day: datetime.date, price: Decimal, who: Annotated[str, Depends(user)]): return who + user()
            return f
    """)
    assert value(module.make("a"), {"day": "2027-01-02", "price": "1"}) == "aa"


LOOP = """
        def make(early, late):
            made = []
            def unchanged(): return "!"
            for name in "ab":
                def user(name=name): return name
                @early
                def f(who: Annotated[str, Depends(user)]): return who
                def g(who: Annotated[str, Depends(unchanged)]): return who
                class Service:
                    @early
                    def h(self, who: Annotated[str, Depends(user)]): return who
                made += [f, g, Service().h]
            return [late(fn) for fn in made]
"""


def test_each_round_of_a_loop_keeps_its_own_provider(run):
    module = run(LOOP)
    assert [value(made) for made in module.make(module.tool, module.tool)] == [*"a!a", *"b!b"]


def test_an_earlier_round_of_a_loop_does_not_get_the_last_provider(run):
    module = run(LOOP)

    def attempt(fn):
        try:
            return value(fn)
        except DefinitionError as error:
            return "?" if "is gone" in str(error) else error

    assert module.make(lambda fn: fn, attempt) == [*"?!?", *"b!b"]


def test_nor_does_it_at_the_top_of_a_module(run):
    with pytest.raises(DefinitionError, match="is gone"):
        run("""
        made = []
        for name in "ab":
            def user(name=name): return name
            def f(who: Annotated[str, Depends(user)]): return who
            made.append(f)
        tool(made[0])
        """)

import json
from decimal import Decimal
from pathlib import Path
from typing import Annotated

import pytest
from pydantic import Field

pytest.importorskip("click")

from toolcast import Depends, Injected, Tool, Toolset, tool
from toolcast.cli._errors import Mistake
from toolcast.cli._snapshot import Snapshot, parse, take
from toolcast.cli.diff._tools import changes_between

FIXTURES = Path(__file__).parent / "fixtures"
# Never regenerate this file: it stands for the snapshots that users have committed.
VERSION_1 = (FIXTURES / "snapshot-v1.json").read_text("utf-8")


def test_a_version_1_snapshot_always_opens(project):
    done = project.run("diff", str(FIXTURES / "snapshot-v1.json"), str(FIXTURES / "library.py"))
    assert (done.returncode, done.out) == (0, ""), done.err


def test_a_snapshot_as_windows_saves_it(project):
    project.write("old.snapshot", VERSION_1.replace("\n", "\r\n").encode("utf-16"))
    done = project.run("diff", "old.snapshot", "-", input=VERSION_1.encode("utf-8-sig"))
    assert (done.returncode, done.out, done.err) == (0, "", "No changes.\n")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (VERSION_1.replace('"format_version": 1', '"format_version": 2'), "version 2.*Upgrade toolcast"),
        (VERSION_1.replace('"format_version": 1', '"format_version": "1"'), "damaged"),
        (VERSION_1.replace('"always"', '"often"', 1), r"damaged at tools\[0\].approval"),
        (VERSION_1.replace('"burn"', '"search"'), "same name"),
        (VERSION_1[:200], "not valid JSON"),
        ("", "not valid JSON"),
        ('[{"name": "f"}]', "not a toolcast snapshot.*without --to"),
    ],
    ids=range(7),
)
def test_a_file_that_is_no_snapshot(text, message):
    with pytest.raises(Mistake, match=message):
        parse(text.encode(), "old.json")


def test_changes_to_tools_and_their_settings(project):
    changed = json.loads(VERSION_1)
    burn, search = changed["tools"]
    burn |= {"approval": "conditional", "hints": {}, "description": "Other."}
    search["name"] = "find\nbreaking"
    project.write("old.json", VERSION_1)
    project.write("new.json", json.dumps(changed))
    done = project.run("diff", "old.json", "new.json")
    assert done.returncode == 1
    assert done.out.splitlines() == [
        "breaking    burn: approval dropped for some calls; every call needed it",
        "breaking    search: tool removed",
        "compatible  burn: description changed",
        "compatible  burn: the hint destructive changed from True to unset",
        "compatible  find\\nbreaking: new tool",
    ]


def lines_between(old, new):
    return [f"{'!' * change.breaking}{change.path}: {change.text}" for change in changes_between(old, new)]


def snapshot_of(fn, **options):
    return take(Toolset([tool(fn, name="f", **options)], name="set"))


def as_released(snapshot):
    """With only the keys that toolcast 0.1 wrote."""
    keys = json.loads(VERSION_1)["tools"][0].keys()
    tools = [{key: entry[key] for key in keys} for entry in snapshot.model_dump()["tools"]]
    return Snapshot(name=snapshot.name, tools=tools)


def test_a_gate_that_goes_is_breaking():
    def open_to_all(): ...

    gated, plain = snapshot_of(open_to_all, enabled=lambda deps: deps.admin), snapshot_of(open_to_all)
    assert lines_between(gated, plain) == ["!f: enabled gate dropped; it was offered only for some deps"]
    assert lines_between(plain, gated) == ["!f: now enabled only for some deps"]


def require_admin(): ...
def database(): ...
def admins_database(admin=Depends(require_admin), db=Depends(database)): ...
async def rate_limit(call, proceed): ...
async def cache(call, proceed): ...


def test_a_provider_that_goes_is_breaking():
    def guarded(db=Depends(admins_database)): ...
    def plain(db=Depends(database)): ...

    old, new = snapshot_of(guarded), snapshot_of(plain)
    overridden = Toolset([tool(guarded, name="f")], name="set", overrides={require_admin: database})
    for after in (new, take(overridden)):
        assert "!f: provider require_admin removed" in lines_between(old, after)
    assert lines_between(new, old) == ["f: new provider admins_database", "f: new provider require_admin"]
    assert lines_between(as_released(old), new) == []


def test_middleware_that_goes_or_moves_is_breaking():
    def around(*middleware):
        return take(Toolset([database], middleware=middleware))

    assert lines_between(around(rate_limit, cache), around(cache)) == [
        "!database: middleware rate_limit removed"
    ]
    assert lines_between(around(rate_limit, cache), around(cache, rate_limit)) == [
        "!database: middleware in another order"
    ]
    assert lines_between(around(), around(cache)) == ["database: new middleware cache"]


def test_a_bind_that_is_undone_is_breaking_and_its_value_is_not_saved():
    def query(tenant: str = "all"): ...

    bound = snapshot_of(Tool.bind(query, tenant="acme"))
    assert "!f.tenant: now filled by the model; it was bound" in lines_between(bound, snapshot_of(query))
    assert "acme" not in bound.model_dump_json()


def test_a_gate_behind_a_search_is_seen():
    def refund(): ...
    def pay(): ...

    old = Toolset([tool(refund, approval=True), tool(pay, approval=True)])
    new = Toolset([refund, tool(pay, approval=True)])
    assert lines_between(*(take(tools.searchable(keep="pay")) for tools in (old, new))) == [
        "!refund: approval dropped; every call needed it"
    ]
    assert "!refund: now reached only through call_tool" in lines_between(take(old), take(old.searchable()))


def test_labels_are_compared_only_if_both_snapshots_have_them():
    def fn(): ...

    plain, labelled = (
        snapshot_of(fn),
        snapshot_of(fn, title="F", tags=["a"], meta={"k": 1}, return_direct=True),
    )
    assert lines_between(as_released(labelled), labelled) == []
    assert lines_between(plain, labelled) == [
        "f: meta changed",
        'f: title changed from null to "F"',
        'f: tags changed from [] to ["a"]',
        "f: return_direct changed from false to true",
    ]


def test_a_hidden_parameter_that_passes_to_the_model_is_breaking():
    def old(user: Injected[str]): ...
    def new(user: str = "guest"): ...

    assert "!f.user: now filled by the model; the application filled it" in lines_between(
        snapshot_of(old), snapshot_of(new)
    )


def test_a_snapshot_from_the_first_release_gives_no_false_change_and_misses_no_limit():
    def pay(most, text):
        def fn(amount: Annotated[Decimal, Field(le=most, description=text)]): ...

        return snapshot_of(fn)

    old = as_released(pay(100, "A sum."))
    assert lines_between(old, pay(100, "A sum.")) == lines_between(pay(100, "A sum."), old) == []
    assert lines_between(old, pay(100, "The sum.")) == ["f.amount: description changed"]
    assert lines_between(old, pay(None, "A sum.")) == ["f.amount: description changed"]
    for new in (pay(20, "A sum."), as_released(pay(20, "A sum."))):
        [line] = lines_between(old, new)
        assert line.startswith("!f.amount: limits changed to (<= 20)")


def test_two_versions_of_a_project_do_not_share_modules(project):
    for version, kinds, approval in (("old", '"a", "b", "c"', True), ("new", '"a"', False)):
        project.write(f"{version}/models.py", f"from typing import Literal\nKind = Literal[{kinds}]")
        source = f"from models import Kind\nfrom toolcast import tool\n@tool(approval={approval})\ndef f(k: Kind): ..."
        project.write(f"{version}/tools.py", source)
    done = project.run("diff", "old/tools.py", "new/tools.py")
    assert done.returncode == 1
    assert done.out.splitlines() == [
        "breaking    f: approval dropped; every call needed it",
        'breaking    f.k: no longer accepts "b", "c"',
    ]
    assert project.run("diff", "new", "old").returncode == 0
    assert project.run("diff", "gone.py", "old").returncode == 2

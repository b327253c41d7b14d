import json
from pathlib import Path

import pytest

FIXTURES = Path(__file__).parent / "fixtures"
# Never regenerate this file: it stands for the snapshots that users have committed.
VERSION_1 = (FIXTURES / "snapshot-v1.json").read_text("utf-8")


def test_a_version_1_snapshot_always_opens(project):
    done = project.run("diff", str(FIXTURES / "snapshot-v1.json"), str(FIXTURES / "library.py"))
    assert done.returncode == 0, done.out + done.err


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
    pytest.importorskip("click")
    from toolcast.cli._errors import Mistake
    from toolcast.cli._snapshot import parse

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

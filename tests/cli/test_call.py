import json
import signal

import pytest

TOOLS = """
import sys, time
from dataclasses import dataclass
from toolcast import Context, File, Image, ToolError, tool

@dataclass
class State:
    user: str = "ada"

state = State("grace")

@tool
def echo(text: str) -> str:
    return text

@tool
def who(ctx: State) -> str:
    import sibling
    return f"{ctx.user} {isinstance(ctx, State)} {sibling.NAME}"

@tool
def fail(how: str) -> str:
    if how == "exit":
        sys.exit(0)
    raise ToolError("Not today.") if how == "politely" else KeyError(how)

@tool(timeout=0.1)
def stuck() -> str:
    time.sleep(0.5)

@tool(approval=True)
def pay(to: str) -> str:
    open("paid", "w").close()
    return "done"

@tool
def media() -> list:
    return ["Two files.", Image(b"png", "image/png"), File(b"csv", "text/csv", "../escaped.csv")]

@tool
def work(ctx: Context) -> str:
    for done in range(1, 1001):
        ctx.progress(done, 1000, "[/bold] \\x1b]0;title\\x07")
    return "done"
"""


@pytest.fixture
def call(project):
    project.write("t.py", TOOLS)
    project.write("sibling.py", "NAME = 'sibling'")
    return lambda *arguments, **settings: project.run("call", "t.py", *arguments, **settings)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_arguments_as_windows_saves_them(call, encoding):
    done = call(
        "echo", "-", input='{\r\n  "text": "大阪"\r\n}\r\n'.encode(encoding), PYTHONIOENCODING="ascii"
    )
    assert (done.returncode, done.out) == (0, "大阪\n")


def test_arguments_in_an_unknown_encoding_are_not_guessed(call):
    done = call("echo", input='{"text": "größe"}'.encode("cp1252"))
    assert done.returncode == 2
    assert "UTF-8" in done.err


def test_a_result_is_exact_in_a_pipe_and_inert_on_a_terminal(project, call):
    text = "[red]x[/red] :smile: \x1b[2J\x9b\r\n\t" + "long " * 40
    assert call("echo", json.dumps({"text": text})).out == text + "\n"
    status, screen = project.on_terminal("call", "t.py", "echo", json.dumps({"text": text}))
    assert status == 0
    assert "[red]x[/red] :smile: \\u001b[2J\\u009b" in screen


@pytest.mark.parametrize(
    ("arguments", "out", "err"),
    [
        (["echo", '{"txet": "a"}'], "Did you mean text", ""),
        (["echo", '{"text": '], "not valid JSON", ""),
        (["ecoh", "{}"], "Did you mean echo", ""),
        (["fail", '{"how": "politely"}'], "Not today.", ""),
        (["fail", '{"how": "secret"}'], "internal error", "KeyError: 'secret'\n  at t.py:"),
        (["fail", '{"how": "exit"}'], "internal error", "SystemExit"),
        (["who"], "did not run", "--deps"),
        (["stuck"], "timed out", ""),
    ],
)
def test_an_error_result_is_printed_with_status_1(call, arguments, out, err):
    done = call(*arguments)
    assert done.returncode == 1
    assert out in done.out
    assert err in done.err
    assert "secret" not in done.out


@pytest.mark.parametrize(("deps", "user"), [("t:state", "grace"), ("t.py:State", "ada")])
def test_deps_come_from_the_same_module_as_the_tools(call, deps, user):
    assert call("who", "--deps", deps).out == f"{user} True sibling\n"


@pytest.mark.parametrize("deps", ["t", "t.state", '{"user":"ann"}'])
def test_deps_without_a_name(call, deps):
    done = call("who", "--deps", deps)
    assert done.returncode == 2
    assert "module:name" in done.err


def test_arguments_in_several_words_are_not_run(project, call):
    done = call("pay", '{"to": "x"}', "amount=3", "--yes")
    assert (done.returncode, "one JSON object, in quotes" in done.err) == (2, True)
    assert not (project.folder / "paid").exists()


def test_without_a_terminal_only_the_flag_approves(project, call):
    done = call("pay", '{"to": "x"}', input=b"y\n")
    assert done.returncode == 1
    assert "--yes" in done.err
    assert not (project.folder / "paid").exists()
    assert call("pay", '{"to": "x"}', "--yes").out == "done\n"


@pytest.mark.parametrize(
    ("keys", "piped", "status"), [(b"y\n", False, 0), (b"\n", False, 1), (b"YES\n", True, 0)]
)
def test_a_terminal_is_asked(project, call, keys, piped, status):
    text = json.dumps({"to": "\x1b[1Ax"})
    arguments, input = (["pay"], text.encode()) if piped else (["pay", text], None)
    ended, screen = project.on_terminal("call", "t.py", *arguments, prompt=b"[y/N]", keys=keys, input=input)
    assert ended == status
    assert (project.folder / "paid").exists() == (status == 0)
    assert 'Allow pay({"to":"\\u001b[1Ax"})?' in screen


def test_an_interrupt_at_the_question_ends_the_command(project, call):
    def interrupt(process):
        process.send_signal(signal.SIGINT)

    status, screen = project.on_terminal(
        "call", "t.py", "pay", '{"to": "x"}', prompt=b"[y/N]", keys=interrupt
    )
    assert status == 130
    assert "Traceback" not in screen
    assert not (project.folder / "paid").exists()


def test_media_go_to_new_files_named_for_the_tool(project, call):
    project.write("out/media-1.png", b"mine")
    done = call("media", "--media-dir", "out")
    saved = {path.name: path.read_bytes() for path in (project.folder / "out").iterdir()}
    assert saved == {"media-1.png": b"mine", "media-2.png": b"png", "media-1.csv": b"csv"}
    assert not (project.folder / "escaped.csv").exists()
    assert done.out.startswith("Two files.\n")
    assert "media-2.png" in done.err


def test_progress_is_a_few_lines_in_a_log_and_a_bar_on_a_terminal(project, call):
    done = call("work")
    assert done.out == "done\n"
    assert len(done.err.splitlines()) == 11
    assert done.err.endswith("1000/1000\n")
    pytest.importorskip("rich")
    status, screen = project.on_terminal("call", "t.py", "work")
    assert status == 0
    assert "100%" in screen
    assert "[/bold] \\u001b]0;title" in screen

import contextlib
import http.client
import json
import os
import re
import signal
import socket
import subprocess

import pytest

from toolcast import Toolset
from toolcast_adapters.testing import installed_targets

pytestmark = pytest.mark.skipif("mcp" not in installed_targets(), reason="needs mcp 2")

HEADERS = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
TOOLS = """
import os
from toolcast import tool

deps = {"user": "ada"}

@tool
def who(ctx: dict) -> str:
    print("noise")
    return f"{ctx['user']} {os.getpid()}"

@tool(approval=True)
def pay() -> str:
    return "paid"
"""


def request(number, method, **params):
    return json.dumps(
        {"jsonrpc": "2.0", "method": method, "params": params} | ({"id": number} if number else {})
    )


def test_nothing_that_a_tool_writes_or_reads_disturbs_stdio(project, noisy):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with project.start("serve", "noisy.py", encoding="utf-8", **pipes) as server:
        client = {"name": "test", "version": "1"}
        hello = request(1, "initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        print(hello, file=server.stdin, flush=True)
        assert json.loads(server.stdout.readline())["id"] == 1
        call = request(2, "tools/call", name="echo", arguments={"text": "大阪"})
        print(request(None, "notifications/initialized"), call, sep="\n", file=server.stdin, flush=True)
        assert json.loads(server.stdout.readline())["result"]["content"][0]["text"] == "大阪"
        rest, noise = server.communicate(timeout=60)
    assert (server.returncode, rest) == (0, "")
    assert "descriptor call" in noise
    assert "child exit" in noise


@contextlib.contextmanager
def serving(project, *options, workers=1, **env):
    project.write("t.py", TOOLS)
    arguments = (
        "serve",
        "t.py",
        "--http",
        "--port",
        "0",
        "--deps",
        "t:deps",
        "--workers",
        str(workers),
        *options,
    )
    with project.start(
        *arguments, env=env, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as server:
        try:
            log = ""
            while log.count("startup complete") < workers or "running on" not in log:
                log += (line := server.stderr.readline())
                assert line, log
            yield int(re.search(r"at http://127\.0\.0\.1:(\d+)/mcp", log)[1]), log
        finally:
            server.terminate()
            out, _ = server.communicate(timeout=60)
    assert out == ""


def post(port, **headers):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request(
            "POST", "/mcp", request(1, "tools/call", name="who", arguments={}), HEADERS | headers
        )
        response = connection.getresponse()
        return response.status, response.read().decode()


def test_http_is_on_loopback_and_answers_only_its_own_name(project):
    with serving(project) as (port, _):
        status, body = post(port)
        assert (status, "ada" in body) == (200, True)
        assert post(port, Host="rebound.example")[0] == 421


def test_diff_compares_a_server_with_source_as_that_would_be_served(project):
    with serving(project) as (port, _):
        url = f"http://127.0.0.1:{port}/mcp"
        done = project.run("diff", url, "t.py")
        assert (done.returncode, done.out) == (0, ""), done.err
        project.write("ungated.py", TOOLS.replace("(approval=True)", "(enabled=lambda deps: deps['user'])"))
        done = project.run("diff", url, "ungated.py")
    assert (done.returncode, done.out.count("breaking"), "pay: approval dropped" in done.out) == (1, 1, True)


def test_workers_all_want_the_token_and_the_commands_send_it(project):
    with serving(project, workers=2, TOOLCAST_TOKEN="s3cret") as (port, log):
        assert_that_inspect_and_call_take(project, f"http://127.0.0.1:{port}/mcp")
        workers = re.findall(r"Started server process \[(\d+)\]", log)
        assert len(set(workers)) == 2
        assert "s3cret" not in log
        for header in (
            {},
            *({"Authorization": f"Bearer {token}"} for token in ("s3cre", "s3cret1", "é", "")),
        ):
            assert post(port, **header)[0] == 401
        status, body = post(port, Authorization="Bearer s3cret")
        assert status == 200
        assert re.search(r"ada (\d+)", body)[1] in workers
    for worker in workers:
        with pytest.raises(ProcessLookupError):
            os.kill(int(worker), 0)


def assert_that_inspect_and_call_take(project, url):
    done = project.run("inspect", url, "-H", "Authorization: Bearer s3cret")
    assert (done.returncode, "2 tools" in done.out) == (0, True), done.err
    assert "Hidden" not in done.out
    done = project.run("call", url, "who")
    assert (done.returncode, "401" in done.err) == (2, True), done.err
    done = project.run("call", url, "pay", TOOLCAST_TOKEN="s3cret")
    assert (done.returncode, "--yes" in done.err) == (1, True), done.err
    done = project.run("call", url, "pay", "--yes", TOOLCAST_TOKEN="s3cret")
    assert (done.returncode, done.out) == (0, "paid\n"), done.err


def test_the_servers_token_is_sent_to_this_machine_only(project, monkeypatch):
    from toolcast.cli._remote import request_headers

    monkeypatch.setenv("TOOLCAST_TOKEN", "s3cret")
    assert request_headers("http://localhost:1/mcp", []) == {"authorization": "Bearer s3cret"}
    for url in ("https://tools.example/mcp", "http://127.0.0.1@tools.example/"):
        assert request_headers(url, ["X-Team: a"]) == {"x-team": "a"}


@pytest.fixture
def never_binds(project, monkeypatch):
    """`serve_http`, stopped at the step after its guard, so that a broken guard could not bind either."""
    from toolcast.cli import _http

    def stop():
        raise InterruptedError

    monkeypatch.setattr(_http, "claim_output", stop)
    monkeypatch.delenv("TOOLCAST_TOKEN", raising=False)
    return lambda host: _http.serve_http("t.py", None, host, 0, 1)


@pytest.mark.parametrize(
    "host", ["0.0.0.0", "::", "", "0", "192.0.2.1", "localhost.example", "127.0.0.1.example"]
)
def test_another_address_needs_a_token(never_binds, monkeypatch, host):
    from toolcast.cli._errors import Mistake

    with pytest.raises(Mistake, match=r"not a loopback address.*TOOLCAST_TOKEN"):
        never_binds(host)
    monkeypatch.setenv("TOOLCAST_TOKEN", " ")
    with pytest.raises(Mistake, match="empty"):
        never_binds(host)
    monkeypatch.setenv("TOOLCAST_TOKEN", "s3cret")
    with pytest.raises(InterruptedError):
        never_binds(host)


@pytest.mark.parametrize("host", ["127.0.0.1", "127.0.0.2", "localhost", "::1", "[::1]"])
def test_loopback_needs_none(never_binds, host):
    with pytest.raises(InterruptedError):
        never_binds(host)


def test_a_port_in_use_and_an_option_without_http(project):
    project.write("t.py", TOOLS)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = project.run("serve", "t.py", "--http", "--port", str(taken.getsockname()[1]))
    assert done.returncode == 2
    assert "Cannot listen on 127.0.0.1" in done.err
    done = project.run("serve", "t.py", "--workers", "2")
    assert (done.returncode, done.err) == (2, "Error: --workers needs --http.\n")


def test_a_public_address_takes_any_name_but_only_with_the_token(project, monkeypatch):
    from starlette.testclient import TestClient

    from toolcast.cli import _http

    monkeypatch.setenv("TOOLCAST_TOKEN", "s3cret")
    monkeypatch.setattr(_http, "report_failures", lambda: None)
    body, headers = request(1, "tools/list"), dict(HEADERS)
    with TestClient(
        _http._app(Toolset(), _http.Deps(None), "0.0.0.0"), base_url="http://tools.example"
    ) as in_process:
        assert in_process.post("/mcp", content=body, headers=headers).status_code == 401
        headers["Authorization"] = "Bearer s3cret"
        assert in_process.post("/mcp", content=body, headers=headers).status_code == 200


def test_an_interrupt_ends_stdio_while_its_input_is_open(project):
    project.write("t.py", TOOLS)
    with project.start("serve", "t.py", stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        print(request(1, "ping"), file=server.stdin, flush=True)
        server.stdout.readline()
        server.send_signal(signal.SIGINT)
        assert server.wait(60) == -signal.SIGINT

"""CrewAI's real loop against `toolcast serve`, each in its own environment.

This file imports nothing of toolcast. `TOOLCAST_COMMAND` is the path of the `toolcast` command. Run it with
`--noconftest`, since the suite's `conftest.py` imports toolcast.
"""

import importlib.util
import json
import os
import re
from pathlib import Path

import pytest

if importlib.util.find_spec("crewai") is None:  # Importing it has to wait for a temporary home.
    pytest.skip("needs crewai", allow_module_level=True)

PAGE = (Path(__file__).parents[2] / "docs" / "frameworks" / "crewai.md").read_text("utf-8")
MORE_TOOLS = '''

@tool(approval=True)
def wipe(path: str) -> str:
    """Delete a folder."""
    open("wiped", "w").close()
    return "wiped"


@tool
def crash() -> str:  # With no docstring, it must still be offered.
    raise RuntimeError("hunter2")


@tool
def greet(name: str | None = "you") -> str:
    return f"Hello, {name}."
'''


def example(name):
    """The block of the docs page that starts with this file name."""
    return re.search(rf"```py\n# {name}\n(.*?)```", PAGE, re.S)[1]


@pytest.fixture
def project(tmp_path, monkeypatch):
    command = Path(os.environ["TOOLCAST_COMMAND"]).absolute()
    monkeypatch.chdir(tmp_path)
    for name in ("HOME", "XDG_DATA_HOME"):
        monkeypatch.setenv(name, str(tmp_path))
    for name in ("CREWAI_DISABLE_TELEMETRY", "CREWAI_DISABLE_VERSION_CHECK", "OTEL_SDK_DISABLED"):
        monkeypatch.setenv(name, "true")
    monkeypatch.setenv("CREWAI_TRACING_ENABLED", "false")
    monkeypatch.setenv("PYTHON_DOTENV_DISABLED", "1")
    (tmp_path / ".tools").symlink_to(command.parent.parent)
    (tmp_path / "shop.py").write_text(example("shop.py") + MORE_TOOLS, "utf-8")
    return tmp_path


def scripted_model(calls, offered, shown):
    from crewai import BaseLLM

    class Scripted(BaseLLM):
        def supports_function_calling(self):
            return True

        def call(self, messages, tools=None, *args, **kwargs):
            offered.update({each["function"]["name"]: each["function"] for each in tools or ()})
            shown[:] = [message["content"] for message in messages if message["role"] == "tool"]
            if len(shown) == len(calls):
                return "Done."
            name, arguments = calls[len(shown)]
            [name] = (full for full in offered if full.endswith(name))
            return [
                {"id": f"call_{len(shown)}", "function": {"name": name, "arguments": json.dumps(arguments)}}
            ]

    return Scripted(model="scripted")


def test_the_documented_crew_uses_the_served_tools(project):
    calls = [
        ("lookup_order", {"order_id": "A17"}),
        ("lookup_order", {"order_id": "B2", "lines": 1}),
        ("wipe", {"path": "/"}),
        ("crash", {}),
        ("greet", {"name": None}),
    ]
    offered, shown, crew = {}, [], {}
    exec(example("crew.py"), crew)

    assert crew["ask"](scripted_model(calls, offered, shown), "Where is A17?") == "Done."

    lookup = offered["toolcast_serve_shop_py_lookup_order"]
    assert "Find an order" in lookup["description"]
    assert list(lookup["parameters"]["properties"]) == ["order_id", "lines"]
    assert json.loads(shown[0]) == {"id": "A17", "status": "shipped", "lines": ["tea", "cups"]}
    assert "There is no order B2." in shown[1]
    assert "did not run" in shown[2]
    assert not (project / "wiped").exists()
    assert "internal error" in shown[3]
    assert "hunter2" not in shown[3]
    assert shown[4] == "Hello, you."  # CrewAI drops a null.

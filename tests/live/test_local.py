"""The checks for local servers, and the example for Ollama, against a scripted server. No model is needed."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from live import local_check
from live.local_servers import Server
from providers.loopback import Loopback, reply

EXAMPLE = Path(__file__).parents[2] / "examples" / "real_model.py"
RIGHT = {"parcel": "P42", "day": "2031-05-04", "to": {"street": "Storgata", "city": "Oslo"}}


@pytest.mark.parametrize(
    ("route", "provider", "needs"),
    [
        ("Chat Completions", "openai_chat", "openai"),
        ("Responses", "openai_responses", "openai"),
        ("Messages", "anthropic", "anthropic"),
        ("OpenAI Agents", "openai_chat", "agents"),
        ("pydantic-ai", "openai_chat", "pydantic_ai.models.openai"),
    ],
)
@pytest.mark.parametrize("parcel", ["P42", "P43"])
def test_each_route_sends_the_local_dialect_and_passes_only_the_right_call(route, provider, needs, parcel):
    pytest.importorskip(needs, exc_type=ImportError)
    with Loopback() as server:
        server.replies += [reply(provider, ("book_delivery", RIGHT | {"parcel": parcel})), reply(provider)]
        fault = local_check.fault_in(route, Server(server.url, "m"))
    assert fault is None if parcel == "P42" else "P43" in fault
    sent = json.dumps(server.requests[0]["tools"])
    assert '"street"' in sent and '"$ref"' not in sent and '"pattern"' not in sent


def test_the_example_runs_the_shop_on_ollama():
    with Loopback() as server:
        server.replies += [
            reply("openai_chat", ("search_products", {"text": "sencha"})),
            reply("openai_chat"),
        ]
        done = subprocess.run(
            [sys.executable, EXAMPLE, "ollama:tiny:1b", "Any sencha?"],
            env=os.environ | {"OLLAMA_HOST": server.url.removeprefix("http://")},
            capture_output=True,
            text=True,
        )
    assert done.stdout == "Well.\n", done.stderr
    assert server.requests[1]["model"] == "tiny:1b"
    assert "sencha" in server.requests[1]["messages"][-1]["content"].lower()

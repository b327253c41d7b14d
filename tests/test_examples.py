import subprocess
import sys
from pathlib import Path

import pytest

from toolcast import Toolset
from toolcast.testing import assert_round_trips
from toolcast_adapters.testing import installed_targets

EXAMPLES = Path(__file__).parent.parent / "examples"
tools = Toolset.from_module(EXAMPLES / "shop.py")
Shop = tools["refund"].fn.__globals__["Shop"]


def test_the_demo_runs_four_real_loops():
    if not {"claude", "openai_agents", "pydantic_ai", "mcp"} <= set(installed_targets()):
        pytest.skip("needs the four frameworks of the demo")
    demo = subprocess.run([sys.executable, EXAMPLES / "demo.py"], capture_output=True, text=True)
    assert demo.returncode == 0, demo.stderr
    for seen in ("Refunded 35.00 of A17.", "asked to approve refund", "This customer has no order A18."):
        assert demo.stdout.count(seen) == 4


def test_an_order_that_cannot_be_filled_changes_nothing():
    shop = Shop()
    lines = [{"sku": "T1", "quantity": 5}, {"sku": "G1", "quantity": 4}]
    assert tools.invoke_sync("place_order", {"lines": lines}, deps=shop).is_error
    assert tools.invoke_sync("search_products", {"text": "sencha"}, deps=shop).value[0].stock == 40


def test_cancelling_twice_restocks_once():
    shop = Shop()
    for _ in range(2):
        assert tools.invoke_sync("cancel_order", {"order_id": "A19"}, deps=shop).text == "A19 is cancelled."
    assert tools.invoke_sync("search_products", {"text": "assam"}, deps=shop).value[0].stock == 28


def test_only_a_large_refund_needs_approval():
    outcomes = [
        tools.invoke_sync("refund", {"order_id": "A17", "amount": n}, deps=Shop()) for n in (20, 20.01)
    ]
    assert [outcome.is_error for outcome in outcomes] == [False, True]


def test_the_shop_survives_every_dialect():
    assert_round_trips(tools, examples=10)


def test_the_company_example_searches_cuts_waits_for_approval_and_audits():
    pytest.importorskip("mcp.server.mcpserver")
    run = subprocess.run(
        [sys.executable, EXAMPLES / "company.py"], capture_output=True, text=True, timeout=120
    )
    assert run.returncode == 0, run.stderr
    for seen in (
        "['search_tools', 'call_tool']",
        '"name":"pay_invoice"',
        "365",
        "clerk-1 paid 900",
        "ok pay_invoice(",
    ):
        assert seen in run.stdout
    assert run.stdout.count("audit:") == 3

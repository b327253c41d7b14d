"""Runs the shop's one toolset through four real agent loops, and prints what each model saw.

The model is scripted, so this needs no API key. For a real model, see real_model.py.
"""

import json
import sys
import textwrap

from shop import Shop, tools

from toolcast_adapters.testing import Run, play

TARGETS = {
    "claude": "Claude Agent SDK",
    "openai_agents": "OpenAI Agents SDK",
    "pydantic_ai": "pydantic-ai",
    "mcp": "MCP",
}
SCRIPT = [
    ("lookup_order", {"order_id": "A17"}),
    ("lookup_order", {"order_id": "A18"}),  # Another customer's.
    ("search_products", {"category": "tea", "max_price": 10}),
    ("search_orders", {"since": "2026-12-01", "status": ["open"]}),
    ("place_order", {"lines": [{"sku": "T1", "qty": 2}]}),  # A wrong name: refused, with the fix.
    ("place_order", {"lines": '[{"sku": "T1", "quantity": "2"}]'}),  # JSON inside a string: repaired.
    ("refund", {"order_id": "A17", "amount": "35.00"}),  # Each framework asks in its own way.
    ("spending_chart", {}),
    ("export_orders", {}),
]


def user(name: str) -> bool:
    print(f"(asked to approve {name}: yes)")
    return True


def show(run: Run) -> None:
    print(f"The model was offered: {', '.join(run.tools)}")
    for (name, arguments), result in zip(SCRIPT, run.results, strict=True):
        print(f"> {name} {json.dumps(arguments)}")
        print(
            textwrap.indent(
                "\n".join([result.text.strip(), *(f"[{media}]" for media in result.media)]), "    "
            )
        )


def main() -> int:
    seen = []
    for target, title in TARGETS.items():
        print(f"\n=== {title} ===")
        run = play(target, tools, SCRIPT, deps=Shop(customer="customer-1"), user=user)
        show(run)
        seen.append([result.text for result in run.results[:-2]])  # Media arrive in each target's own form.
    same = all(texts == seen[0] for texts in seen)
    print(f"\nThe four models saw {'the same' if same else 'DIFFERENT'} text results.")
    return 0 if same else 1


if __name__ == "__main__":
    sys.exit(main())

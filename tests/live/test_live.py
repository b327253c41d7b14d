"""Calls a real provider, with your credentials and at your cost. It runs only when asked for:

TOOLCAST_LIVE=anthropic=MODEL,openai_responses=MODEL pytest tests/live
"""

import os

import pytest

from live.check import check, variants
from live.conversations import CONVERSATIONS

ASKED = [entry.strip() for entry in os.environ.get("TOOLCAST_LIVE", "").split(",") if entry.strip()]


@pytest.mark.skipif(not ASKED, reason="set TOOLCAST_LIVE=provider=model to call a real provider")
@pytest.mark.parametrize("variant", [0, 1])
@pytest.mark.parametrize("entry", ASKED or [None])
def test_real_provider(entry, variant):
    provider, _, model = entry.partition("=")
    assert provider in CONVERSATIONS and model, (
        f"expected provider=model, with one of {', '.join(CONVERSATIONS)}"
    )
    check(provider, model, **variants(provider)[variant])

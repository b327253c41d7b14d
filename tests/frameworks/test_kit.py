"""The test kit's own mistakes and messages. The contract suite covers its drivers."""

import pytest

from toolcast_adapters.testing import TARGETS, Values, installed_targets, play


def add(first: int) -> int:
    return first + 1


def test_the_providers_are_always_installed():
    assert {"anthropic", "gemini", "openai_chat"} <= set(installed_targets()) <= set(TARGETS)


def test_an_unknown_target_lists_the_known_ones():
    with pytest.raises(ValueError, match="Choose from: claude"):
        play("claud", [add], [])


@pytest.mark.parametrize("steps", [("add", {"first": 1}), [["add", {"first": 1}]], [[]], ["add"]])
def test_a_malformed_script_says_what_a_step_is(steps):
    with pytest.raises(TypeError, match="A step is"):
        play("anthropic", [add], steps)


def test_values_need_a_known_tool():
    with pytest.raises(ValueError, match="not in the toolset"):
        play("anthropic", [add], [("sub", Values(first=1))])


@pytest.mark.anyio
async def test_play_works_inside_an_event_loop_and_takes_the_commands_spelling():
    assert play("openai-chat", [add], [("add", Values(first=1))]).results[0].text == "2"


@pytest.mark.parametrize("target", [name for name in TARGETS if name not in installed_targets()])
def test_a_target_that_is_not_installed_names_its_extra(target):
    with pytest.raises(ImportError, match=r"toolcast\["):
        play(target, [add], [])


def test_swapped_arguments_are_named():
    with pytest.raises(TypeError, match="target comes first"):
        play([add], "mcp", [])

"""Approval through LangGraph's `interrupt`.

A resume runs the whole graph task again, and hands out the answers in the order of the `interrupt` calls. If
the approval predicate changed its mind meanwhile, nobody would read a refusal, or a tool's own `interrupt` would
get it. So each question is saved among the task's answers, which the checkpointer keeps for any process.
"""

import threading
from collections import OrderedDict
from typing import Any

from langgraph._internal._constants import (
    CONFIG_KEY_CHECKPOINT_MAP,
    CONFIG_KEY_RESUME_MAP,
    CONFIG_KEY_SCRATCHPAD,
    CONFIG_KEY_SEND,
    NULL_TASK_ID,
    RESUME,
)
from langgraph.constants import CONFIG_KEY_CHECKPOINTER
from langgraph.prebuilt import ToolRuntime
from langgraph.types import interrupt

from toolcast import Call, ToolError
from toolcast.adapting import Answer
from toolcast_adapters._shared.not_run import call_it_alone, needs_approval_now
from toolcast_adapters._shared.round_trip import export_of
from toolcast_adapters.langchain._current_call import CurrentCall

_QUESTION = "toolcast_question"
_MAX_SEEN = 10_000
_SEEN: OrderedDict[tuple[str | None, str | None], None] = OrderedDict()
_LOCK = threading.Lock()


class _JustAsked(dict[str, Any]):
    """A question in the run that asks it. It comes back from the checkpointer as a plain dict."""


def is_repeated(current: CurrentCall) -> bool:
    """Whether this call was refused beside another's pause, and is here again only because their task resumed.

    A pause can stop a batch before some of its calls have begun, so only a call that this process has seen counts.
    Another process reports it a second time, which an audit can bear better than a gap.
    """
    if current.runtime is None or not _can_pause(current.runtime) or _has_own_task(current.runtime):
        return False
    key = current.runtime.config["configurable"].get("checkpoint_ns"), current.id  # That names the task.
    with _LOCK:
        was_seen, _SEEN[key] = key in _SEEN, None
        if len(_SEEN) > _MAX_SEEN:
            _SEEN.popitem(last=False)
    asked = [entry[_QUESTION]["call_id"] for entry in _saved_questions(current)]
    return was_seen and bool(asked) and current.id not in asked and not _may_ask_here(current)


def approval_settings(current: CurrentCall, *, may_ask: bool, is_async: bool) -> dict[str, Any]:
    """The keywords for `Host.call`: the answer to this call's earlier question, or else a way to ask.

    An answer counts even if the tool has lost its gate since, as in a new deployment.
    """
    if current.runtime is None or not _can_pause(current.runtime):
        return {}
    config = current.runtime.config["configurable"]
    questions = _saved_questions(current)
    if own := next((entry for entry in questions if entry[_QUESTION]["call_id"] == current.id), None):
        return {"answer": _answer_to(own, config), "fingerprint": own["fingerprint"]}

    async def ask(call: Call) -> bool:
        if not _may_ask_here(current):
            raise ToolError(call_it_alone(call.tool.name))
        await _erase_bare_answer(config, is_async=is_async)
        return _pause(call, current)

    return {"ask": ask} if may_ask else {}


def _saved_questions(current: CurrentCall) -> list[dict[str, Any]]:
    if current.runtime is None or not _can_pause(current.runtime):
        return []
    saved = current.runtime.config["configurable"][CONFIG_KEY_SCRATCHPAD].resume
    return [entry for entry in saved if type(entry) is dict and _QUESTION in entry]


async def _erase_bare_answer(config: dict[str, Any], *, is_async: bool) -> None:
    """Before a new question, overwrite the last `Command(resume=value)` with None, which is no answer.

    LangGraph keeps that value until the outermost graph's step ends, and a subgraph or an entrypoint asks many
    questions within one step. A resume that brings no answer, such as `invoke(None)`, would find the old one.
    """
    checkpointer = config[CONFIG_KEY_CHECKPOINTER]
    outermost = {**config, "checkpoint_ns": "", "checkpoint_id": config[CONFIG_KEY_CHECKPOINT_MAP][""]}
    write = {"configurable": outermost}, [(RESUME, None)], NULL_TASK_ID
    if is_async:
        await checkpointer.aput_writes(*write)
    else:
        checkpointer.put_writes(*write)


def _pause(call: Call, current: CurrentCall) -> bool:
    assert current.runtime
    config = current.runtime.config["configurable"]
    task = config[CONFIG_KEY_SCRATCHPAD]
    question = {"tool": call.tool.name, "call_id": current.id, "arguments": call.shown}
    # An answer that is waiting now was for the tool's own question, before the predicate changed its mind.
    if task.interrupt_counter() < len(task.resume) or task.get_null_resume(True) is not None:
        raise ToolError(needs_approval_now(call.tool.name))
    task.resume.append(_JustAsked({_QUESTION: question, "fingerprint": call.fingerprint}))
    config[CONFIG_KEY_SEND]([(RESUME, task.resume)])
    return interrupt(question) is True


def _answer_to(saved: dict[str, Any], config: dict[str, Any]) -> Answer:
    """Interrupts again if the graph was resumed without an answer to this question."""
    if config.get(CONFIG_KEY_RESUME_MAP) is not None:
        # This resume answers by id. An answer without one is left from an earlier question of a subgraph.
        config[CONFIG_KEY_SCRATCHPAD].get_null_resume(True)
    while interrupt(saved[_QUESTION]) is not saved:  # Skips what was saved before this question.
        pass
    return Answer.APPROVED if interrupt(saved[_QUESTION]) is True else Answer.REFUSED


def _can_pause(runtime: ToolRuntime[Any, Any]) -> bool:
    # A user's own node would run again from its start, with whatever else it has called by then.
    checkpointer = runtime.config.get("configurable", {}).get(CONFIG_KEY_CHECKPOINTER)
    return checkpointer not in (None, False) and (bool(runtime.tools) or _has_own_task(runtime))


def _has_own_task(runtime: ToolRuntime[Any, Any]) -> bool:
    """Whether a `Send` or a `@task` started this work, as `create_agent` does for each call."""
    return "__pregel_push" in runtime.config.get("metadata", {}).get("langgraph_triggers", ())


def _may_ask_here(current: CurrentCall) -> bool:
    """Whether no other call of the same task can run or interrupt.

    A plain `ToolNode`'s batch is one task, so a resume would run the others again. Only its first call may ask,
    and only if each of the others will be refused here.
    """
    assert current.runtime
    if _has_own_task(current.runtime) or (response := current.response()) is None:
        return True
    exports = filter(None, map(export_of, current.runtime.tools))
    always_ask = {item.name for item, host in exports if item.approval is True and host.may_ask(item)}
    first, *others = response.tool_calls
    return first["id"] == current.id and all(
        call["name"] in always_ask and call["id"] != current.id for call in others
    )

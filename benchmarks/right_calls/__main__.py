"""Gives a small real model 30 tasks, with one retry after an error, and counts the calls that come out right.

    python scripts/live.py serve --server ollama          # prints the URL and the model
    python -m benchmarks.right_calls URL MODEL

Every reply is kept, so a run that was stopped goes on where it was, and only changed requests are sent again.
"""

import argparse
import asyncio
import functools
import inspect
import itertools
import logging
import random
from pathlib import Path
from typing import Any

import openai

from benchmarks.right_calls import reporting, tuning
from benchmarks.right_calls.contenders import CONTENDERS, Function
from benchmarks.right_calls.model import Relay, Trial
from benchmarks.right_calls.scores import Score, report, score

HALVES = {"reporting": reporting.TASKS, "tuning": tuning.TASKS}


def recording(function: Function, trial: Trial) -> Function:
    @functools.wraps(function)
    def record(*args: Any, **kwargs: Any) -> str:
        trial.ran.append(dict(inspect.signature(function).bind(*args, **kwargs).arguments))
        return "Done."

    return record


def show(trial: Trial) -> None:
    for request, reply in zip(trial.requests, trial.replies, strict=True):
        print("    >", request["messages"][-1]["content"])
        message = reply["choices"][0]["message"] if "choices" in reply else {"content": reply}
        print("    <", [call["function"] for call in message.get("tool_calls") or ()] or message["content"])


async def measure(relay: Relay, options: argparse.Namespace) -> dict[str, list[Score]]:
    """A tool at a time, in a fixed random order, so that a part of a run is a fair sample of the shapes."""
    by_tool = [
        list(tasks) for _, tasks in itertools.groupby(HALVES[options.half], lambda task: task.function)
    ]
    random.Random(0).shuffle(by_tool)
    scores: dict[str, list[Score]] = {name: [] for name in options.only or CONTENDERS}
    async with openai.AsyncOpenAI(
        base_url=relay.url, api_key="unused", max_retries=0, timeout=None
    ) as client:
        for tasks, contender in itertools.product(by_tool[: options.tools], scores):
            for task in tasks:
                relay.trial = trial = Trial()
                await CONTENDERS[contender](
                    recording(task.function, trial), task.prompt, client, options.model
                )
                if relay.fault:
                    raise SystemExit(f"The server failed: {relay.fault}")
                scores[contender].append(outcome := score(task, trial))
                verdict = "right" if outcome.right else "WRONG RAN" if outcome.wrong_ran else "nothing ran"
                print(f"{contender:14} {verdict:12} {task.prompt}", flush=True)
                if options.show and (outcome.retried or not outcome.right):
                    show(trial)
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("url", help="such as http://127.0.0.1:11434")
    parser.add_argument("model")
    parser.add_argument("--half", choices=HALVES, default="reporting")
    parser.add_argument("--only", action="append", choices=CONTENDERS, help="run just this contender")
    parser.add_argument("--tools", type=int, help="stop after this many of the ten tools")
    parser.add_argument("--show", action="store_true", help="print the turns of each task that went wrong")
    parser.add_argument(
        "--cache", type=Path, default=Path(".replies_cache"), help="a folder for this server's replies"
    )
    options = parser.parse_args()
    logging.disable()
    relay = Relay(options.url, options.cache)
    scores = asyncio.run(measure(relay, options))
    print("", *report(scores), sep="\n")


if __name__ == "__main__":
    main()

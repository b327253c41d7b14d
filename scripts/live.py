"""Checks toolcast against a real model on Ollama and llama.cpp. It needs no key, and is not part of CI.

    python scripts/live.py                           # a call through each of five routes, on both servers
    python scripts/live.py --url URL --model NAME    # the same, on a server that is already running
    python scripts/live.py schemas                   # 500 generated signatures, on both servers
    python scripts/live.py serve --server ollama     # only start a server

Without --url, it starts the servers on loopback, from the PATH or else from conda-forge, and stops them again.
The first run downloads SmolLM2 from Hugging Face: 3.4 GB, or 0.3 GB for `schemas`.
"""

import argparse
import collections
import contextlib
import os
import signal
import sys
import threading
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path[0] = str(ROOT / "tests")  # In place of scripts/, where this file would hide the package tests/live.

from live import local_check, local_schemas  # noqa: E402
from live.local_servers import SERVERS, Server, Setup  # noqa: E402
from toolcast import dialects  # noqa: E402


def check(name: str, server: Server) -> bool:
    """Whether every route passed."""
    print(f"\n{server.model} on {name}", flush=True)
    faults = []
    for route in local_check.ROUTES:
        began = time.monotonic()
        faults.append(fault := local_check.fault_in(route, server))
        print(
            f"  {route:18}{time.monotonic() - began:4.0f} s  {f'FAILED: {fault}' if fault else 'ok'}",
            flush=True,
        )
    return not any(faults)


def check_schemas(setup: Setup, dialect: dialects.Dialect, count: int) -> bool:
    """Whether both servers took every signature whole."""
    counts: collections.Counter[str] = collections.Counter()
    with SERVERS["ollama"](setup) as ollama, SERVERS["llama.cpp"](setup) as llama:
        if not local_schemas.sees_grammar_failures(llama):
            sys.exit(f"A pattern that is known to break the grammar left no trace in {llama.log}.")
        for name, function in local_schemas.functions(count):
            for kind, detail in local_schemas.faults(function, dialect, ollama, llama):
                counts[kind] += 1
                print(f"{name}: {kind}: {str(detail)[:200]}", flush=True)
    tried = f"{count} generated signatures and {len(local_schemas.AWKWARD)} awkward ones"
    print(f"\n{tried}, in the dialect {dialect.name}: {dict(counts) or 'no faults'}")
    return not counts


def serve(name: str, setup: Setup) -> bool:
    with SERVERS[name](setup) as server, contextlib.suppress(KeyboardInterrupt):
        print(f"{name} serves {server.model} at {server.url}. Stop it with Ctrl-C.", flush=True)
        threading.Event().wait()
    return True


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("task", nargs="?", choices=["check", "schemas", "serve"], default="check")
    parser.add_argument("--server", choices=SERVERS, help="start only this one")
    parser.add_argument("--url", help="of a server that is running, such as http://127.0.0.1:11434")
    parser.add_argument("--model", help="its model")
    parser.add_argument("--size", choices=["135M", "360M", "1.7B"], help="of SmolLM2")
    parser.add_argument("--threads", type=int, default=max(2, (os.cpu_count() or 2) // 2))
    parser.add_argument("--folder", type=Path, default=ROOT / ".venvs" / "local-models", help="for downloads")
    parser.add_argument("--count", type=int, default=500, help="of signatures")
    parser.add_argument("--dialect", choices=["LOCAL", "PORTABLE", "OPENAI_STRICT"], default="LOCAL")
    options = parser.parse_args()
    if bool(options.url) != bool(options.model):
        parser.error("--url and --model go together")
    if options.url and options.task != "check":
        parser.error(f"{options.task} starts its own servers, and takes no --url")
    return options


def main() -> bool:
    options = parse_options()
    if options.url:
        return check(options.url, Server(options.url.rstrip("/").removesuffix("/v1"), options.model))
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the servers are stopped then too.
    options.folder.mkdir(parents=True, exist_ok=True)
    size = options.size or ("135M" if options.task == "schemas" else "1.7B")
    setup = Setup(options.folder.resolve(), size, options.threads)
    if options.task == "schemas":
        return check_schemas(setup, getattr(dialects, options.dialect), options.count)
    if options.task == "serve":
        return serve(options.server or "ollama", setup)
    passed = []
    for name in [options.server] if options.server else SERVERS:
        with SERVERS[name](setup) as server:
            passed.append(check(name, server))
    return all(passed)


if __name__ == "__main__":
    sys.exit(0 if main() else 1)

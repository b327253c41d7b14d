"""Load test of `mcp.app`: two uvicorn processes behind nginx, on loopback.

    python benchmarks/load.py [--clients 200] [--calls 20000] [--seconds 300]

Each client has its own connection and bearer token, and checks every answer. After the main run, one process
is killed in the middle of a shorter one. Needs `nginx` on the path, and `ps`. Exits with 1 if a check fails.
"""

import argparse
import asyncio
import contextlib
import grp
import json
import os
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent
REVISION = "2026-07-28"
META = {"io.modelcontextprotocol/protocolVersion": REVISION, "io.modelcontextprotocol/clientCapabilities": {}}
MAX_GROWTH_MIB = 5


@dataclass
class Tally:
    seconds: list[float] = field(default_factory=list)
    served: Counter[int] = field(default_factory=Counter)
    crossed: int = 0
    failed: int = 0


async def call(
    reader: asyncio.StreamReader, writer: asyncio.StreamWriter, user: str, serial: int
) -> dict[str, int | str] | None:
    """One `tools/call`. The SDK's client would take more processor time than the servers that it measures."""
    name = ("on_loop", "in_thread")[serial // 2 % 2]
    params = {
        "name": "call_tool",
        "arguments": {"name": name, "arguments": {"serial": serial}},
        "_meta": META,
    }
    body = json.dumps({"jsonrpc": "2.0", "id": serial, "method": "tools/call", "params": params})
    writer.write(
        f"POST /mcp HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {user}\r\n"
        "Content-Type: application/json\r\nAccept: application/json, text/event-stream\r\n"
        f"MCP-Protocol-Version: {REVISION}\r\nMcp-Method: tools/call\r\nMcp-Name: call_tool\r\n"
        f"Content-Length: {len(body)}\r\n\r\n{body}".encode()
    )
    head = (await reader.readuntil(b"\r\n\r\n")).lower()
    answer = await reader.readexactly(int(head.partition(b"content-length:")[2].split()[0]))
    result = json.loads(answer).get("result") if head.split()[1] == b"200" else None
    return json.loads(result["content"][0]["text"]) if result and not result.get("isError") else None


async def run(port: int, clients: int, calls: int, before: Callable[[int], object] = int) -> Tally:
    """Share out the calls among the clients. `before` hears the number of each call that is about to start."""
    tally, serials = Tally(), iter(range(calls))

    async def client(user: str) -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        with contextlib.closing(writer):
            for serial in serials:
                before(serial)
                start = time.perf_counter()
                try:
                    answer = await call(reader, writer, user, serial)
                except asyncio.IncompleteReadError:  # The server died in the middle of its answer.
                    tally.failed += 1
                    return
                if answer is None:
                    tally.failed += 1
                    continue
                tally.seconds.append(time.perf_counter() - start)
                tally.served[int(answer["pid"])] += 1
                tally.crossed += (answer["user"], answer["serial"]) != (user, serial)

    await asyncio.gather(*(client(f"user-{number}") for number in range(clients)))
    return tally


def resident_mib(process: subprocess.Popen[bytes]) -> float:
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(process.pid)])) / 1024


def free_ports(count: int) -> list[int]:
    with contextlib.ExitStack() as stack:
        return [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)
        ]


@contextlib.contextmanager
def listening(port: int, *command: str) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(command) as process:
        try:
            deadline = time.monotonic() + 60
            while True:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                if process.poll() is not None or time.monotonic() > deadline:
                    sys.exit(f"This did not start: {' '.join(command)}")
                time.sleep(0.1)
            yield process
        finally:
            process.kill()


async def measure(
    port: int, servers: list[subprocess.Popen[bytes]], clients: int, calls: int
) -> dict[str, bool]:
    short = max(calls // 5, clients * 5)
    # Threads and buffers are made as bursts need them, so the warm-up is as long as the run.
    await run(port, clients, calls)
    memory = []

    def sample(serial: int) -> None:
        if serial % max(calls // 4, 1) == 0:
            memory.append([resident_mib(server) for server in servers])

    start = time.perf_counter()
    steady = await run(port, clients, calls, sample)
    elapsed = time.perf_counter() - start
    sample(0)
    centiles = statistics.quantiles(steady.seconds, n=100)
    print(f"{len(steady.seconds):,} of {calls:,} calls from {clients} clients answered in {elapsed:.1f} s")
    print(
        f"{calls / elapsed:,.0f} calls/s; median {centiles[49] * 1e3:.0f} ms, p99 {centiles[98] * 1e3:.0f} ms"
    )
    for server, readings in zip(servers, zip(*memory, strict=True), strict=True):
        print(f"A process served {steady.served[server.pid]:,}; MiB:", *(f"{mib:.1f}" for mib in readings))

    victim, survivor = servers
    killing = await run(port, clients, short, lambda serial: serial == short // 2 and victim.kill())
    after = await run(port, clients, short)
    print(f"One process killed during {short:,} more calls: {killing.failed} got an error")
    print(f"The other then answered {after.served[survivor.pid]:,} of {short:,}")
    growth = max(last - first for first, last in zip(memory[0], memory[-1], strict=True))
    return {
        "no call lost": len(steady.seconds) == calls and len(steady.served) == 2,
        "no deps crossed": steady.crossed + killing.crossed + after.crossed == 0,
        f"memory grew by under {MAX_GROWTH_MIB} MiB": growth < MAX_GROWTH_MIB,
        "the other process carries on": after.served[survivor.pid] == short,
    }


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--clients", type=int, default=200)
    parser.add_argument("--calls", type=int, default=20_000)
    parser.add_argument("--seconds", type=float, default=300, help="give up after this long")
    options = parser.parse_args()
    nginx = shutil.which("nginx") or sys.exit("nginx is not on the path.")
    ports = dict(zip(("FRONT", "FIRST", "SECOND"), free_ports(3), strict=True))
    config = (HERE / "load.nginx.conf").read_text()
    for name, port in ports.items():
        config = config.replace(f"@{name}@", str(port))
    if os.geteuid() == 0:  # nginx would look for a group named nobody, which not every system has.
        config += f"user root {grp.getgrgid(os.getegid()).gr_name};\n"
    front, *backs = ports.values()
    uvicorn = [
        sys.executable,
        "-m",
        "uvicorn",
        "load_server:app",
        "--app-dir",
        str(HERE),
        "--log-level",
        "warning",
    ]
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        Path(folder, "nginx.conf").write_text(config)
        servers = [stack.enter_context(listening(port, *uvicorn, "--port", str(port))) for port in backs]
        stack.enter_context(listening(front, nginx, "-p", folder, "-c", "nginx.conf", "-e", "error.log"))
        work = measure(front, servers, options.clients, options.calls)
        checks = asyncio.run(asyncio.wait_for(work, options.seconds))
    for name, passed in checks.items():
        print("pass" if passed else "FAIL", name)
    return int(not all(checks.values()))


if __name__ == "__main__":
    sys.exit(main())

"""Runs 2,000 concurrent transfers on a real PostgreSQL, with timeouts, cancellations and crashes mixed in.

Then it checks that the ledger balances and that no connection is left open. It is opt-in: it needs
`sqlalchemy[asyncio]` and `psycopg[binary]`, and PostgreSQL's programs, on the PATH or in `--bin`:

    micromamba create -y -p /tmp/postgres -c conda-forge postgresql
    python scripts/ledger_check.py --bin /tmp/postgres/bin

The server is temporary, and listens on loopback only.
"""

import argparse
import asyncio
import contextlib
import logging
import os
import random
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from sqlalchemy import Engine, create_engine, text
from sqlalchemy.ext.asyncio import AsyncEngine, AsyncSession, create_async_engine
from sqlalchemy.orm import Session

from toolcast import Depends, Outcome, ToolError, Toolset, tool
from toolcast.adapting import Host

ACCOUNTS, OPENING_BALANCE = 500, 1000
MOVE = text("UPDATE accounts SET balance = balance + :amount WHERE id = :account")
BOOK = text("INSERT INTO entries VALUES (:transfer, :account, :amount)")
Fate = Literal["ok", "error", "crash", "timeout", "cancel"]


@dataclass
class Bank:
    engine: Engine
    async_engine: AsyncEngine


def session(ctx: Bank) -> Iterator[Session]:
    with Session(ctx.engine) as db, db.begin():
        yield db


async def async_session(ctx: Bank) -> AsyncIterator[AsyncSession]:
    async with AsyncSession(ctx.async_engine) as db, db.begin():
        yield db


async def request_id() -> AsyncIterator[str]:
    yield os.urandom(4).hex()


def half_way(fate: Fate) -> float:
    """What happens between the two halves of a transfer: an exception, or so many seconds of waiting."""
    if fate == "error":
        raise ToolError("Declined.")
    if fate == "crash":
        raise RuntimeError("a bug")
    return 0.3 if fate == "timeout" else 0.002


def transfer(halves: list[dict[str, int]], fate: Fate, db: Annotated[Session, Depends(session)]) -> None:
    for half in halves:
        db.execute(MOVE, half)
        db.execute(BOOK, half)
        time.sleep(half_way(fate))


def mixed_transfer(
    halves: list[dict[str, int]],
    fate: Fate,
    request: str = Depends(request_id),
    db: Session = Depends(session),
) -> None:
    transfer(halves, fate, db)


async def async_transfer(
    halves: list[dict[str, int]], fate: Fate, db: Annotated[AsyncSession, Depends(async_session)]
) -> None:
    for half in halves:
        await db.execute(MOVE, half)
        await db.execute(BOOK, half)
        await asyncio.sleep(half_way(fate))


@contextlib.contextmanager
def postgres(programs: Path) -> Iterator[str]:
    """A temporary server's URL."""
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root.
    with tempfile.TemporaryDirectory() as folder, socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
        spare.close()
        if user:
            shutil.chown(folder, user)

        def run(program: str, *arguments: str) -> None:
            command = [programs / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, check=True, user=user, cwd=folder, stdout=subprocess.DEVNULL)

        run("initdb", "-U", "bank", "--auth=trust", "--no-sync")
        settings = f"-h 127.0.0.1 -p {port} -k {folder} -c fsync=off"
        run("pg_ctl", "-o", settings, "-l", f"{folder}/log", "-w", "start")
        try:
            yield f"postgresql+psycopg://bank@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "-m", "immediate", "stop")


async def run_transfers(bank: Bank, count: int) -> dict[int, str]:
    """The status of each transfer that was attempted."""
    statuses: dict[int, str] = {}

    def observe(outcome: Outcome) -> None:
        statuses[int(outcome.context.call_id or "")] = outcome.status

    functions = [transfer, mixed_transfer, async_transfer]
    hasty = [tool(function, name=f"hasty_{function.__name__}", timeout=0.25) for function in functions]
    host = Host(Toolset([*functions, *hasty], observe=observe), deps=bank)
    chance = random.Random(0)

    async def one(number: int, name: str, fate: Fate, accounts: list[int], delay: float) -> None:
        # Accounts are locked in order, so that the database never has a deadlock to break.
        halves = [
            {"transfer": number, "account": account, "amount": amount}
            for account, amount in zip(sorted(accounts), (-7, 7), strict=True)
        ]
        if fate in (
            "timeout",
            "cancel",
        ):  # Spread out, so that many meet their fate with a connection in hand.
            await asyncio.sleep(delay * 30)
        name = f"hasty_{name}" if fate == "timeout" else name
        task = asyncio.create_task(host.call(name, {"halves": halves, "fate": fate}, call_id=str(number)))
        if fate == "cancel":
            asyncio.get_running_loop().call_later(delay * 997 % 1 * 0.03, task.cancel)
        await asyncio.wait([task])

    fates: list[Fate] = ["ok", "ok", "ok", "error", "crash", "timeout", "cancel", "cancel"]
    await asyncio.gather(
        *(
            one(
                n,
                functions[n % 3].__name__,
                chance.choice(fates),
                chance.sample(range(ACCOUNTS), 2),
                chance.random(),
            )
            for n in range(count)
        )
    )
    if not await host.drain(120):
        sys.exit("Some calls never ended.")
    return statuses


async def check(url: str, count: int) -> bool:
    pool = {"pool_size": 20, "max_overflow": 0, "pool_timeout": 300}
    bank = Bank(create_engine(url, **pool), create_async_engine(url, **pool))
    with bank.engine.begin() as db:
        db.execute(text("CREATE TABLE accounts (id int PRIMARY KEY, balance int)"))
        db.execute(text("CREATE TABLE entries (transfer int, account int, amount int)"))
        db.execute(text(f"INSERT INTO accounts SELECT generate_series(0, {ACCOUNTS - 1}), {OPENING_BALANCE}"))
    statuses = await run_transfers(bank, count)
    in_use = bank.engine.pool.checkedout() + bank.async_engine.pool.checkedout()
    bank.engine.dispose()
    await bank.async_engine.dispose()
    await asyncio.sleep(1)
    with bank.engine.connect() as db:
        halves = Counter(db.scalars(text("SELECT transfer FROM entries")))
        total = db.scalar(text("SELECT sum(balance) FROM accounts"))
        connections = db.scalar(
            text("SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'client backend'")
        )
    faults = {
        "money made or lost": total - ACCOUNTS * OPENING_BALANCE,
        "half transfers": sum(found != 2 for found in halves.values()),
        "successes that were not committed": sum(s == "ok" and n not in halves for n, s in statuses.items()),
        "failures that were committed": sum(statuses[n] in ("error", "crashed") for n in halves),
        "connections not returned to the pool": in_use,
        "connections still open on the server": connections - 1,
    }
    for status, number in sorted(Counter(statuses.values()).items()):
        print(f"{status}: {number}, of which committed: {sum(statuses[n] == status for n in halves)}")
    for fault, number in faults.items():
        print(f"{fault}: {number}")
    return not any(faults.values())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--bin", type=Path, help="the folder that has initdb and pg_ctl")
    parser.add_argument("--transfers", type=int, default=2000)
    options = parser.parse_args()
    if not (initdb := shutil.which("initdb", path=options.bin)):
        parser.error("initdb was not found. Install PostgreSQL, and pass --bin.")
    logging.disable()  # The crashes are on purpose.
    with postgres(Path(initdb).parent) as url:
        return 0 if asyncio.run(check(url, options.transfers)) else 1


if __name__ == "__main__":
    sys.exit(main())

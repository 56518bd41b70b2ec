"""Suspended asyncio tasks. For each that has a name it prints where asyncio says that it is, and
then how many there are in all."""
import asyncio
import contextlib
import gc
import os
import socket
import sys

CROWD = 200


async def nested(depth):
    await (nested(depth - 1) if depth else asyncio.sleep(1000))


async def wait_for(awaitable):
    await awaitable


async def lines_of(reader):
    yield await reader.readline()


async def read_lines(reader):
    async for _ in lines_of(reader):
        pass


@contextlib.asynccontextmanager
async def holding(lock):
    async with lock:
        yield


async def enter(lock):
    async with holding(lock):
        await asyncio.Event().wait()


def places(awaitable):
    """Innermost first. Only the collector can see into an async generator's awaitable."""
    if type(awaitable).__name__ == "async_generator_asend":
        awaitable = gc.get_referents(awaitable)[0]
    for kind in ("cr", "gi", "ag"):
        if frame := getattr(awaitable, f"{kind}_frame", None):
            inner = getattr(awaitable, "gi_yieldfrom" if kind == "gi" else f"{kind}_await")
            file = os.path.basename(frame.f_code.co_filename)
            return [*places(inner), f"{file}:{frame.f_lineno}"]
    return []


async def main():
    lock, pair = asyncio.Lock(), socket.socketpair()
    reader, writer = await asyncio.open_connection(sock=pair[0])
    sleeper = asyncio.create_task(nested(2), name="sleeper")
    works = {"parent": wait_for(sleeper), "reader": read_lines(reader), "holder": enter(lock),
             "locker": enter(lock), "getter": asyncio.Queue().get(), "ended": asyncio.sleep(0),
             "hoper": wait_for(asyncio.Future())}
    named = [sleeper, *(asyncio.create_task(work, name=name) for name, work in works.items()),
             asyncio.tasks._PyTask(nested(1), name="plain")]
    crowd = [asyncio.create_task(nested(0)) for _ in range(CROWD)]
    for _ in range(3):
        await asyncio.sleep(0)
    late = asyncio.create_task(nested(3), name="late")
    for task in named:
        if not task.done():
            print(f'task "{task.get_name()}"', " ".join(places(task.get_coro())), sep="\t")
    # From 3.14, all_tasks leaves out those that are written in Python.
    print(len((asyncio.all_tasks() | {named[-1]}) - {asyncio.current_task()}), flush=True)
    sys.stdin.read()
    os._exit(not (crowd and late and writer))


asyncio.run(main())

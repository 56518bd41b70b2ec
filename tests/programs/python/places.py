"""Stops at places of every kind. At each it prints its own traceback, and uses the CPU."""
import asyncio
import contextlib
import functools
import importlib
import json
import os
import signal
import sys
import tempfile
import threading
import traceback

from common import spin, wait_for_profiler

SECONDS = float(sys.argv[1])


def here(*_):
    frames = []
    for frame, line in traceback.walk_stack(sys._getframe(1)):
        code = frame.f_code
        name = getattr(code, "co_qualname", code.co_name)
        frames.insert(0, f"{name} ({os.path.basename(code.co_filename)}:{line})")
    os.write(1, (";".join(frames) + "\n").encode())
    spin(SECONDS)
    return 0


class Cart:
    class Line:
        def price(self):
            return here()

    def __init__(self, stop=False):
        if stop:
            here()

    def total(self):
        return sum(
            line.price()
            for line in [self.Line()]
        )

    @property
    def weight(self):
        return here()

    @classmethod
    def load(cls):
        return json.loads("{}", object_hook=lambda _: here())

    def __getitem__(self, _):
        return here()

    def __lt__(self, _):
        return here()


def methods():
    Cart().total()
    Cart().weight
    Cart.load()
    Cart()[0]
    sorted([Cart(), Cart()])
    # By the end the call is specialised, which from 3.13 adds a frame that tracebacks leave out.
    for turn in range(200):
        Cart(turn == 199)


def closures():
    def decorate(function):
        @functools.wraps(function)
        def wrapper():
            return function()
        return wrapper

    @decorate
    def inner():
        [here() for _ in "x"]

    class Local:
        here()

    inner()
    (
        Cart()
        .Line()
        .price()
    )


def generators():
    def leaf():
        try:
            yield here()
            yield
        except KeyError:
            yield here()

    def delegate():
        yield from leaf()

    running = delegate()
    for _ in running:
        break
    running.throw(KeyError())

    @contextlib.contextmanager
    def guard():
        here()
        try:
            yield
        finally:
            here()

    with guard():
        pass


async def coroutines():
    async def rows():
        await asyncio.sleep(0)
        yield here()

    async def fetch():
        async for _ in rows():
            here()

    await fetch()
    await asyncio.gather(fetch())


def interruptions():
    class Doomed:
        def __del__(self):
            here()

    try:
        Doomed()
        1 / 0
    except ZeroDivisionError:
        here()
    signal.signal(signal.SIGUSR1, lambda *_: here())
    signal.raise_signal(signal.SIGUSR1)


def größe():
    def цена():
        def 𠮷田():
            here()
        𠮷田()
    цена()


class Path(str):
    pass


def made_code():
    eval("here()")
    # Steps that no single entry of a table can hold, forwards and back.
    exec(compile("x = [0," + "\n" * 5000 + "here()]\nhere(" + "\n" * 300 + "x)", "far.py", "exec"))
    exec(compile("x = abs(1)\n" * 3000 + "here()", "long-日本語.py", "exec"))
    exec(compile("x = [" + "abs(1), " * 200 + "here()]\nhere()", "wide.py", "exec"))
    exec(compile("here()", "", "exec").replace(co_filename=Path("subclass.py")))
    with tempfile.TemporaryDirectory() as folder:
        with open(f"{folder}/imported.py", "w") as source:
            source.write("import __main__\n__main__.here()\n")
        sys.path.append(folder)
        importlib.import_module("imported")


def recurse(depth):
    return recurse(depth - 1) if depth else here()


def elsewhere():
    pid = os.fork()
    if not pid:
        here()
        os._exit(0)
    os.waitpid(pid, 0)
    thread = threading.Thread(target=lambda: here())
    thread.start()
    thread.join()


wait_for_profiler()
here()
methods()
closures()
generators()
asyncio.run(coroutines())
interruptions()
größe()
made_code()
recurse(400)
elsewhere()

"""Makes, runs and frees code, which then differs from the last at its address in one thing only.

Each calls the mark_N whose number is in its name, its file or its line. Prints how often an address
was taken over by code of another number.
"""
import gc

from common import spin, wait_for_profiler


def mark_1():
    spin(0.002)


def mark_2():
    spin(0.002)


def mark_3():
    spin(0.002)


def run(source, file, mark):
    scope = {"mark": mark}
    exec(compile(source, file, "exec"), scope)
    _, function = scope.popitem()
    function()
    return id(function.__code__)


def vary(make):
    owners = {}
    taken_over = 0
    for turn in range(90):
        number = turn % 3 + 1
        address = run(*make(number), globals()[f"mark_{number}"])
        taken_over += owners.get(address, number) != number
        owners[address] = number
        # A free-threaded build frees code only then.
        gc.collect()
    return taken_over


gc.freeze()
wait_for_profiler()
print(min(
    vary(lambda n: (f"def name_{n}(): mark()", "made.py")),
    vary(lambda n: (f"def {'long' * 100}_name_{n}(): mark()", "made.py")),
    vary(lambda n: ("def made(): mark()", f"file_{n}.py")),
    vary(lambda n: ("def line():" + "\n" * (n + 10) + " mark()", "<made>")),
), flush=True)

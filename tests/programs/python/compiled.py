"""A loop that the JIT compiles, called through C. Prints whether there is a JIT."""
import contextlib
import os
import sys
import time

from common import wait_for_profiler


def hot(count):
    total = 0
    for number in range(count):
        total += number * number
    return total


def main():
    end = time.thread_time() + 0.4
    while time.thread_time() < end:
        sum(map(hot, [50000]))


wait_for_profiler()
main()
print(int(hasattr(sys, "_jit") and sys._jit.is_enabled()))
with contextlib.suppress(FileNotFoundError):
    os.remove(f"/tmp/perf-{os.getpid()}.map")

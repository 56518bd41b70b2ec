"""Uses the CPU at a depth that fits in a stack, and at one that does not."""
import sys
import threading

from common import spin, wait_for_profiler


def fits(depth):
    return fits(depth - 1) if depth > 1 else spin(0.1)


def too_deep(depth):
    return too_deep(depth - 1) if depth > 1 else spin(0.1)


sys.setrecursionlimit(10000)
threading.stack_size(64 << 20)
wait_for_profiler()
for function, depth in (fits, 1000), (too_deep, 5000):
    thread = threading.Thread(target=function, args=[depth])
    thread.start()
    thread.join()

"""Three busy threads and one that sleeps. Each prints the microseconds that it waited for the GIL.

With "stuck" they go on until stdin ends.
"""
import ctypes
import sys
import threading
import time

LIBC = ctypes.CDLL(None)
go = threading.Event()
stop = False


def queued():
    """The microseconds that this thread has waited for a CPU."""
    with open("/proc/thread-self/schedstat") as statistics:
        return int(statistics.read().split()[1]) // 1000


def busy():
    while not stop:
        pass
    return 0


def sleepy():
    """A virtual machine can wake late. select says how long it took before it needs the GIL."""
    held = ctypes.PyDLL(None)
    timer = held.timerfd_create(time.CLOCK_MONOTONIC, 0)
    slept = 0
    while not stop:
        held.timerfd_settime(timer, 0, (ctypes.c_long * 4)(0, 0, 0, 20_000_000), None)
        left = (ctypes.c_long * 2)(60, 0)
        LIBC.select(timer + 1, (ctypes.c_ulong * 16)(1 << timer), None, None, left)
        slept += 60 - left[0] - left[1] / 1e6
    return slept


def measure(work):
    go.wait()
    start = time.monotonic() - time.thread_time()
    before = queued()
    slept = work()
    waited = time.monotonic() - time.thread_time() - start - slept
    sys.stdout.write(f"{work.__name__} {int(waited * 1e6)}\n"
                     f"{work.__name__} queued {queued() - before}\n")


threads = [threading.Thread(target=measure, args=(work,)) for work in (busy, busy, busy, sleepy)]
for thread in threads:
    thread.start()
go.set()
if sys.argv[1:] == ["stuck"]:
    print("ready", flush=True)
    sys.stdin.read()
else:
    time.sleep(1.5)
stop = True
for thread in threads:
    thread.join()

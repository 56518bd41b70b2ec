"""Keeps a thousand more objects for each line that it reads. Its first argument names a habit."""

import mmap
import os
import signal
import sys
import threading

MAP_NORESERVE = 0x4000
KEPT = []


class Kept:
    __slots__ = ()


def churn():
    while True:
        thread = threading.Thread(target=int)
        thread.start()
        thread.join()


habit = sys.argv[1]
signal.signal(signal.SIGUSR1, lambda *_: print("signalled", flush=True))
if habit == "threads":
    threading.Thread(target=churn, daemon=True).start()
elif habit == "reserves":
    RESERVED = mmap.mmap(-1, int(sys.argv[2]) << 30, mmap.MAP_PRIVATE | MAP_NORESERVE)
elif habit == "forks":
    if os.fork():
        os.wait()
        sys.exit()
print("ready", flush=True)
for _ in sys.stdin:
    KEPT.extend(Kept() for _ in range(1000))
    print("kept", flush=True)

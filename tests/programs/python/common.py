"""What the profiled programs share."""
import os
import sys
import time


def wait_for_profiler():
    print("ready", flush=True)
    sys.stdin.readline()


def spin(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        for _ in range(1000):
            pass


def native(kind="PyDLL"):
    """extension.c, which the test has built. A PyDLL's functions keep the GIL."""
    import ctypes  # The build for musl has none.

    return getattr(ctypes, kind)(os.environ["TEST_EXTENSION"])

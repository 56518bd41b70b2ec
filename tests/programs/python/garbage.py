"""Collects garbage. Prints the collector's share of churn's time, by the thread's own clock."""
import gc
import threading
import time

from common import spin, wait_for_profiler

in_collector = 0


def note(phase, _):
    global in_collector
    in_collector += time.thread_time() * (1 if phase == "stop" else -1)


def churn():
    began = time.thread_time()
    while time.thread_time() < began + 1.2:
        kept = [[] for _ in range(100000)]
        gc.collect()
        kept.clear()
    return in_collector / (time.thread_time() - began)


def bystander():
    spin(0.1)


class Slow:
    def __del__(self):
        spin(0.1)
        # This one runs, and holds the GIL, while the collection is under way.
        thread = threading.Thread(target=bystander)
        thread.start()
        thread.join()


def finalize():
    cycle = Slow()
    cycle.itself = cycle
    del cycle
    gc.collect()


gc.set_threshold(20000)
wait_for_profiler()
gc.callbacks.append(note)
share = churn()
finalize()
print(share, flush=True)

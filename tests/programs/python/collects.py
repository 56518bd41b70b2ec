"""Collects in known places, and prints Python's own account of that."""
import gc
import os
import sysconfig
import time

own_time = 0


def note(phase, _):
    global own_time
    own_time += time.thread_time_ns() * (1 if phase == "stop" else -1)


def make_cycles(kept):
    for i in range(300_000):
        cycle = [None]
        cycle[0] = cycle
        if i % 2:
            kept.append(cycle)


def collect_by_hand():
    for _ in range(5):
        gc.collect()


def counts():
    return [stats["collections"] for stats in gc.get_stats()]


def main():
    kept = []
    before = counts()
    gc.callbacks.append(note)
    # This clock includes what the probes cost, so the collections are few and long.
    gc.set_threshold(5000)
    gc.enable()
    make_cycles(kept)
    collect_by_hand()
    gc.disable()
    after = counts()
    every = sum(after) - sum(before)
    major = every if sysconfig.get_config_var("Py_GIL_DISABLED") else after[2] - before[2]
    print(every, major, own_time // 1000, flush=True)


gc.disable()
main()
os._exit(0)

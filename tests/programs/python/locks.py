"""Threads that wait for locks, beside threads that idle. They begin after a line on stdin, and
print for how many microseconds they waited; or with "stuck" they wait until that line."""
import concurrent.futures
import os
import queue
import sys
import threading
import time

from common import wait_for_profiler

LOCK, RLOCK, GUARD = threading.Lock(), threading.RLock(), threading.Condition(threading.Lock())
spent = {}


def in_lock():
    with LOCK:
        pass


def in_timed_lock():
    LOCK.acquire(timeout=1000)
    LOCK.release()


def in_rlock():
    with RLOCK:
        pass


def in_guard():
    with GUARD:
        pass


def idle_on_condition():
    with (condition := threading.Condition()):
        condition.wait()


def held():
    time.sleep(0.6)


def timed(work):
    began = time.monotonic()
    work()
    spent[work.__name__] = time.monotonic() - began


def start(work, *arguments):
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread


def start_all():
    threads = [start(timed, work) for work in (in_lock, in_timed_lock, in_rlock, in_guard)]
    # A thread that is asleep at two looks, with the GIL free between them, is not after the GIL.
    while any(state_of(thread) != "S" for thread in threads for _ in range(2)):
        pass
    return threads


def state_of(thread):
    time.sleep(0.002)
    with open(f"/proc/self/task/{thread.native_id}/stat", encoding="ascii") as stat:
        return stat.read().rpartition(")")[2].split()[0]


def start_idlers():
    pool = concurrent.futures.ThreadPoolExecutor(1)
    pool.submit(int).result()
    first = start(idle_on_condition)
    for work in (queue.Queue().get, queue.SimpleQueue().get, threading.Event().wait,
                 threading.Semaphore(0).acquire, first.join, concurrent.futures.Future().result):
        start(work)
    return pool


def main():
    with start_idlers():
        with LOCK, RLOCK, GUARD:
            if sys.argv[1:] == ["stuck"]:
                start_all()
            wait_for_profiler()
            threads = start_all()
            timed(held)
        for thread in threads:
            thread.join()
        for name, seconds in spent.items():
            print(name, round(seconds * 1e6), flush=True)
        os._exit(0)


main()

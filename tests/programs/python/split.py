"""Three threads share the CPU, among many that sleep. Prints what each used, by its own clock."""
import hashlib
import threading
import time

from common import spin, wait_for_profiler


def short():
    spin(0.3)


def long():
    spin(0.7)


def without_gil():
    block = bytes(1 << 20)
    while time.thread_time() < 0.5:
        hashlib.sha256(block)


def measure(function):
    start.wait()
    began = time.thread_time()
    function()
    used[function] = time.thread_time() - began


used = dict.fromkeys([short, long, without_gil])
start = threading.Event()
workers = [threading.Thread(target=measure, args=[function]) for function in used]
sleepers = [threading.Thread(target=time.sleep, args=[3600], daemon=True) for _ in range(50)]
for thread in workers + sleepers:
    thread.start()
wait_for_profiler()
start.set()
for thread in workers:
    thread.join()
print(*(seconds / sum(used.values()) for seconds in used.values()), flush=True)

"""Usage: burst.py CAT. It answers each line of its input with the next of three steps.

First a thread begins a call that lasts to the end, and a copy of cat starts. Then that is ended and
deleted, and many deep stacks call and collect. Last, the long call ends.
"""
import gc
import os
import subprocess
import sys
import threading

held = threading.Lock()


def lingers():
    held.acquire()


def descend(depth, count):
    if depth:
        descend(depth - 1, count)
        return
    for i in range(count):
        exec(f"def collects_{i}(): gc.collect(0)\ncollects_{i}()", {"gc": gc})


def step():
    print(flush=True)
    sys.stdin.readline()


held.acquire()
step()
thread = threading.Thread(target=lingers)
thread.start()
with subprocess.Popen([sys.argv[1]], stdin=subprocess.PIPE):
    descend(400, 20)
    step()
os.remove(sys.argv[1])
descend(400, 1500)
step()
held.release()
thread.join()

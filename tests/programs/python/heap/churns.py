"""Keeps its planted objects, while it makes and collects others, and forks."""
import collections
import gc
import os
import threading
import time

import shop


def churn():
    recent = collections.deque(maxlen=2000)
    while True:
        ring = {"nodes": [shop.Node(None) for _ in range(10)]}
        ring["ring"] = ring
        recent.append(ring)


threading.Thread(target=churn, daemon=True).start()
print("ready", flush=True)
while True:
    gc.collect()
    if os.fork() == 0:
        os._exit(0)
    os.wait()
    time.sleep(0.05)

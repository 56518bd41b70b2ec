"""Plants objects, prints Python's own counts and sizes, and waits for a line."""
import collections
import ctypes
import gc
import sys
import threading
import types

import shop
from shop import SESSIONS  # noqa: F401 (a second name, which must not be the one shown)


def work(planted, done):
    shop.LOCAL.basket = shop.make("InLocal", 120)
    batch = shop.make("InFrame", 121)
    planted.set()
    done.wait()
    return batch


def leave_behind():
    """In a thread that ends, so that its memory has no owner."""
    ring = shop.Node(None)
    ring.following = collections.OrderedDict(ring=ring, rest=shop.make("InCycle", 122))
    shop.WEAK.update(ring.following["rest"])
    shop.PROXIES.append(shop.weakref.proxy(ring))
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(shop.make("InC", 123)))
    shop.make("Freed", 124)


def plant_live_cycle():
    shop.RING = shop.Node(None)
    shop.RING.following = shop.Node([shop.RING, *shop.make("InRing", 125)])


def print_counts():
    """Of the classes whose objects the collector always tracks."""
    counts = collections.Counter()
    counts.update(map(type, ()))  # The first time fills caches.
    counts.update(map(type, gc.get_objects()))
    for kind in (list, set, types.FunctionType, types.CellType, types.ModuleType, property,
                 shop.weakref.ref, shop.Session, shop.Item, shop.Node):
        module = "" if kind.__module__ == "builtins" else kind.__module__ + "."
        print("count", module + kind.__qualname__, counts[kind])


def plant_in_threads():
    planted, done = threading.Event(), threading.Event()
    threading.Thread(target=work, args=(planted, done), name="worker", daemon=True).start()
    planted.wait()
    leaver = threading.Thread(target=leave_behind)
    leaver.start()
    leaver.join()


def main():
    gc.collect()
    gc.disable()
    plant_live_cycle()
    # Once free-threaded 3.13 has a second thread, gc.get_objects leaves functions out.
    if "count" in sys.argv:
        print_counts()
    else:
        plant_in_threads()
    for name, value in shop.SIZED.items():
        print("size", name, sys.getsizeof(value))
    if "freeze" in sys.argv:
        gc.freeze()
    print("ready", flush=True)
    sys.stdin.readline()


main()

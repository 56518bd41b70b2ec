"""Calls C, which calls Python, which calls C; and then runs code in a subinterpreter."""
import ctypes

from common import native, wait_for_profiler


def inner():
    native("CDLL").extension_burn(200)


def middle():
    native().extension_call(ctypes.py_object(inner))


def outer():
    native().extension_call(ctypes.py_object(middle))


def host():
    native().extension_run_in_subinterpreter(b"""
import time
def guest():
    end = time.thread_time() + 0.2
    while time.thread_time() < end:
        pass
guest()
""")


wait_for_profiler()
outer()
host()

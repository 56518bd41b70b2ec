"""Spoils each word that a walk could read, in turn, and uses the CPU before it puts it back."""
import ctypes
import sys

from common import native, spin, wait_for_profiler

scribble = native().extension_scribble
scribble.argtypes = [ctypes.c_uint64, ctypes.c_uint64]
ctypes.pythonapi.PyThreadState_Get.restype = ctypes.c_uint64


def victim():
    code = victim.__code__
    frame = id(sys._getframe())
    if sys.version_info >= (3, 11):
        frame = ctypes.c_uint64.from_address(frame + object.__basicsize__ + 8).value
    state = ctypes.pythonapi.PyThreadState_Get()
    table = getattr(code, "co_linetable", None) or code.co_lnotab
    name = getattr(code, "co_qualname", code.co_name)
    for start, size in (state, 192), (frame, 112), (id(code), 160), (id(name), 56), (id(table), 56):
        for address in range(start, start + size, 8):
            for value in 0, start, 0xdead0000beef0000, 1 << 29, 2 ** 64 - 1:
                scribble(address, value)


def before():
    spin(0.1)


def after():
    spin(0.1)


wait_for_profiler()
before()
victim()
after()

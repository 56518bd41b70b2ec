"""What host.rb runs in its embedded Python."""
import ctypes
import os
import sys
import time
import traceback


def places():
    frames = traceback.walk_stack(sys._getframe(1))
    return ";".join(f"{frame.f_code.co_qualname} ({os.path.basename(frame.f_code.co_filename)}"
                    f":{line})" for frame, line in reversed(list(frames))).encode()


def spin():
    stop = time.process_time() + 0.5
    while time.process_time() < stop:
        sum(range(1000))


class Shop:
    def total(self, ruby):
        ruby(places(), 0) or spin()
        sorted([1], key=lambda _: ruby(places(), 1))


def serve(address):
    Shop().total(ctypes.PYFUNCTYPE(None, ctypes.c_char_p, ctypes.c_int)(address))

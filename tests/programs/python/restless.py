"""Does little but enter and leave frames, so that samples find them half made and half gone."""
import time

from common import wait_for_profiler


def a_leaf(value):
    return value


def a_generator():
    yield from map(a_leaf, range(3))


def a_root():
    return sum(a_generator())


class B:
    def __init__(self):
        self.held = [[], []]


def b_raise():
    held = B()
    raise KeyError(held)


def b_root():
    try:
        b_raise()
    except KeyError:
        pass


def main():
    end = time.thread_time() + 1
    while time.thread_time() < end:
        for _ in range(1000):
            a_root()
            b_root()


wait_for_profiler()
main()

"""Runs one greenlet under the frames that started it, and one when those have long returned."""
import greenlet

from common import spin, wait_for_profiler


def at_once():
    spin(0.1)


def later():
    main.switch()
    spin(0.1)


def start(function, depth):
    if depth:
        return list(map(start, [function], [depth - 1]))[0]
    child = greenlet.greenlet(function)
    child.switch()
    return child


def afterwards():
    spin(0.1)


main = greenlet.getcurrent()
wait_for_profiler()
start(at_once, 3)
start(later, 3).switch()
afterwards()

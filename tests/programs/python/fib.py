"""Known numbers of calls, and a sleep in the function that an exception lands in."""
import time


def fib(number):
    return number if number < 2 else fib(number - 1) + fib(number - 2)


def thrower(depth):
    if not depth:
        raise RuntimeError
    thrower(depth - 1)


def catcher():
    try:
        thrower(5)
    except RuntimeError:
        start = time.monotonic_ns()
        time.sleep(0.2)
        print((time.monotonic_ns() - start) // 1000)


fib(18)
catcher()

"""Prints its own traceback from below a loop that has run long enough for a JIT to compile it.

The argument names the function through which the compiled code calls back.
"""
import os
import sys
import traceback

TURNS = 20000


def here():
    frames = [
        f"{frame.f_code.co_qualname} ({os.path.basename(frame.f_code.co_filename)}:{line})"
        for frame, line in traceback.walk_stack(sys._getframe(1))
    ]
    os.write(1, (";".join(reversed(frames)) + "\n").encode())


def key(turn):
    if turn == TURNS - 1:
        here()
    return turn


class Number:
    def __add__(self, turn):
        return key(turn)


def by_operator(number, turn):
    return number + turn


def by_builtin(_, turn):
    return sum(map(key, [turn]))


def loop(step):
    number = Number()
    for turn in range(TURNS):
        step(number, turn)


loop(globals()[sys.argv[1]])

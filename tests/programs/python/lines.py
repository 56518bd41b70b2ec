"""Prints the addresses of much real code, with the lines that Python gives its instructions."""
import argparse
import asyncio.base_events
import dis
import sys
import types
import typing


def describe(code):
    kept.append(code)
    if hasattr(code, "co_lines"):
        for start, end, line in code.co_lines():
            if line and end > start:
                print(id(code), start, line)
                print(id(code), end - 2, line)
    else:
        starts = list(dis.findlinestarts(code))
        for (start, line), (end, _) in zip(starts, starts[1:] + [(len(code.co_code), 0)]):
            print(id(code), start, line)
            print(id(code), end - 2, line)
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            describe(constant)


kept = []
for module in argparse, asyncio.base_events, typing:
    with open(module.__file__, "rb") as source:
        describe(compile(source.read(), module.__file__, "exec"))
print("done", flush=True)
sys.stdin.readline()

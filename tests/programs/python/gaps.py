"""Waits for a line. Then prints the percentage of 3 s that it was kept from running, 100 deep."""
import sys
from time import monotonic_ns


def descend(levels):
    if levels:
        return descend(levels - 1)
    lost = 0
    start = last = monotonic_ns()
    while last - start < 3_000_000_000:
        gap = monotonic_ns() - last
        if gap > 2000:
            lost += gap
        last += gap
    return 100 * lost / (last - start)


print("ready", flush=True)
sys.stdin.readline()
print(descend(100), flush=True)

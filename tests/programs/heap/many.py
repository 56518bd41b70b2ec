"""Usage: many.py OBJECTS. For each line that it reads, prints the longest that it stood still."""

import select
import sys
import time


class Entry:
    """Two objects each."""

    def __init__(self, number):
        self.name = str(number)


KEPT = [Entry(number) for number in range(int(sys.argv[1]) // 2)]
print("ready", flush=True)
while True:
    longest, last = 0, time.monotonic()
    while not select.select([sys.stdin], [], [], 0.002)[0]:
        longest, last = max(longest, time.monotonic() - last), time.monotonic()
    if not sys.stdin.readline():
        break
    print(longest, flush=True)

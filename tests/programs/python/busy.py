"""Works until it is killed, or for the seconds of CPU time that it is given."""
import sys
import time


class Busy:
    def work(self):
        total = 0
        for number in range(100000):
            total += number * number
        return total


seconds = float(sys.argv[1]) if len(sys.argv) > 1 else float("inf")
print("ready", flush=True)
while time.process_time() < seconds:
    Busy().work()

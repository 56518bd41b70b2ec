"""Has arrays of numpy's, which own their data or borrow it."""
import sys

import numpy


class Cell:
    pass


MATRIX = numpy.ones((1000, 500))
COLUMNS = numpy.ones((300, 1, 1000), dtype="int16", order="F")
VIEW = numpy.ones(200_000)[::100]
OBJECTS = numpy.array([Cell() for _ in range(77)])
print("ready", flush=True)
sys.stdin.readline()

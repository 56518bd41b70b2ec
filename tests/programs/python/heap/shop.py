"""What planted.py keeps alive. Each place has a class of its own, with a count of its own."""
import array
import collections
import contextvars
import functools
import io
import queue
import threading
import types
import weakref


def make(name, count):
    kind = globals().setdefault(name, type(name, (), {}))
    return [kind() for _ in range(count)]


def secret(number):
    """Put together here, so that it is no constant of the code."""
    return "".join(reversed("terces")) + "_" + str(number)


class Session:
    def __init__(self, number):
        self.cart = make("Item", 2)
        self.token = secret(number)


class Cart:
    cache = make("InClass", 101)


class Slotted:
    __slots__ = ("first", "__weakref__")


class Node:
    def __init__(self, following):
        self.following = following


class Bag(tuple):
    pass


def counter():
    captured = make("InClosure", 102)
    return lambda: captured


def remember(number, memo=make("InDefault", 103), *, extra=make("InKeyword", 104)):
    return number, memo, extra


@functools.lru_cache(maxsize=1000)
def cached(number):
    return make("InCache", 1)[0]


def produce():
    pending = make("InGenerator", 106)
    for _ in make("InLoop", 107):
        yield len(pending)


@types.coroutine
def pause():
    yield


async def handle():
    body = make("InCoroutine", 108)
    await pause()
    return body


def fail():
    culprit = make("InTraceback", 109)
    raise ValueError(len(culprit))


def catch():
    try:
        fail()
    except ValueError as error:
        return error


def viewed():
    """Asking for its dict makes the instance have one."""
    node = Node(make("InDict", 110))
    vars(node)[secret(0)] = make("UnderData", 111)
    setattr(node, secret(1), make("UnderData", 111))
    return node


def started(resumable):
    resumable.send(None)
    return resumable


def plant_in_objects():
    SLOTTED.first = make("InSlot", 112)
    BAG.label = make("InBag", 113)
    for number in range(105):
        cached(number)
    for item in make("InQueue", 114):
        QUEUE.put(item)
    CONTEXT.run(REQUEST.set, make("InContext", 115))


SESSIONS = {secret(number): Session(number) for number in range(3000)}
COUNTER = counter()
PRODUCER = started(produce())
HANDLER = started(handle())
ERROR = catch()
VIEWED = viewed()
SLOTTED = Slotted()
BAG = Bag(range(1000, 1003))
QUEUE = queue.SimpleQueue()
REQUEST = contextvars.ContextVar("request")
CONTEXT = contextvars.Context()
LOCAL = threading.local()
PARTIAL = functools.partial(print, make("InPartial", 116))
RECENT = collections.deque(make("InDeque", 317), maxlen=217)
UNIQUE = set(make("InSet", 118))
ORDERED = collections.OrderedDict.fromkeys(make("InOrdered", 119))
WEAK = weakref.WeakSet()
PROXIES = []
CHAIN = functools.reduce(lambda node, _: Node(node), range(5000), None)
plant_in_objects()

SIZE = 100_000
SIZED = {
    "TEXT": "a" * SIZE,
    "WIDE": "\u20ac" * SIZE,
    "BYTES": bytes(SIZE),
    "BUFFER": bytearray(SIZE),
    "NUMBER": -(1 << SIZE),
    "NUMBERS": array.array("d", range(SIZE)),
    "LIST": [None] * SIZE,
    "TUPLE": (None,) * SIZE,
    "TABLE": dict.fromkeys(range(200)),
    "SET": set(range(200)),
    "DEQUE": collections.deque([None] * 1000),
}
globals().update(SIZED)
STREAM = io.BytesIO()
STREAM.write(bytes(SIZE))
TEXT_STREAM = io.StringIO()
TEXT_STREAM.write("b" * SIZE)

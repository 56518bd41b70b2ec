"""Prints the id of a thread that sleeps without the GIL, behind a newer one."""
import sys
import threading


def waiting():
    print(threading.get_ident(), flush=True)
    yield sys.stdin.readline()


def main():
    threading.Thread(target=threading.Event().wait, daemon=True).start()
    list(waiting())


main()

"""A WSGI and an ASGI application, with an endpoint for each way to be slow."""
import asyncio
import threading
import time

till = threading.Lock()


def burn(seconds):
    finish = time.thread_time() + seconds
    while time.thread_time() < finish:
        sum(range(500))


def compute():
    burn(0.015)


def doze():
    time.sleep(0.02)


def queue_up():
    with till:
        time.sleep(0.01)


def wsgi(environ, start_response):
    path = environ["PATH_INFO"]
    environ["wsgi.input"].read()
    {"/cpu": compute, "/sleep": doze, "/lock": queue_up}.get(path, lambda: None)()
    if path == "/big":
        start_response("200 OK", [])
        return [b"x" * 8000] * 4
    start_response("500 Failed" if path == "/fail" else "200 OK", [("Content-Length", "3")])
    return [b"ok\n"]


def before_dozing():
    burn(0.002)


async def asgi(scope, receive, send):
    while (await receive()).get("more_body"):
        pass
    if scope["path"] == "/cpu":
        for _ in range(3):
            compute()
            await asyncio.sleep(0)
    elif scope["path"] == "/sleep":
        before_dozing()
        await asyncio.sleep(0.02)
    await send({"type": "http.response.start", "status": 500 if scope["path"] == "/fail" else 200})
    await send({"type": "http.response.body", "body": b"ok\n"})

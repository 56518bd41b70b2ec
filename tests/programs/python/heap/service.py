"""A Flask service that keeps about 1 kB of each request by mistake."""
import json

import flask

app = flask.Flask(__name__)
AUDIT = []
PAGE = app.jinja_env.from_string("{% for item in items %}<li>{{ item.name }}</li>{% endfor %}")


class Visit:
    def __init__(self, request):
        self.path = request.path
        self.details = json.dumps(dict(request.headers)).ljust(900)


@app.get("/items")
def items():
    AUDIT.append(Visit(flask.request))
    return PAGE.render(items=[{"name": f"item {number}"} for number in range(50)])

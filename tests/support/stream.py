"""A browser's event stream, read by a test."""

import json
from contextlib import contextmanager


class Stream:
    def __init__(self, lines):
        self._lines = lines
        self.last_id = None

    def __iter__(self):
        """Each event's name and data, until the stream ends."""
        name = None
        for line in self._lines:
            field, _, value = line.partition(": ")
            if field == "id":
                self.last_id = value
            elif field == "event":
                name = value
            elif field == "data":
                yield name, json.loads(value)

    def next(self, wanted):
        return next(data for name, data in self if name == wanted)


@contextmanager
def stream(server, site, headers=None, **params):
    with server.api.stream("GET", f"sites/{site}/stream", params=params, headers=headers) as response:
        assert response.status_code == 200
        yield Stream(response.iter_lines())

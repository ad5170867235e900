"""Tells workers which job to look at. A message is an id, and may be lost or come twice."""

import logging
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from huey.storage import RedisStorage, SqliteStorage
from redis import ConnectionPool, RedisError

from downwind.jobs.kinds import SLOTS
from downwind_models.errors import InputError

log = logging.getLogger(__name__)

_POLL_S = 0.1


class Queue:
    """Huey's storage, a list for each slot. Its consumer is not used, as it cannot stop a running task."""

    def __init__(self, url: str | None, file: Path, installation: str) -> None:
        self.up = True
        self._blocks = url is not None
        # The installation keeps apart two servers that share one Redis.
        names = {slot: f"downwind_{installation}_{slot}" for slot in SLOTS}
        try:
            if url:
                pool = ConnectionPool.from_url(url, socket_connect_timeout=2, socket_timeout=5)
                self._lists = {slot: RedisStorage(name, connection_pool=pool) for slot, name in names.items()}
            else:
                self._lists = {slot: SqliteStorage(name, file, fsync=False) for slot, name in names.items()}
        except ValueError:
            raise InputError("DOWNWIND_QUEUE_URL is not of the form redis://:password@host:6379/0") from None
        except sqlite3.Error as error:
            raise InputError(f"cannot use the job queue {file}: {error}. It is safe to delete") from None

    def put(self, slot: str, job_id: str) -> None:
        with self._bearing_outages():
            self._lists[slot].enqueue(job_id.encode())

    def take(self, slot: str, stop: threading.Event) -> str | None:
        """Waits up to a second for a message."""
        with self._bearing_outages():
            if message := self._lists[slot].dequeue():
                return bytes(message).decode()
        if not (self.up and self._blocks):
            stop.wait(_POLL_S if self.up else 1)
        return None

    def waiting(self, slot: str) -> set[str] | None:
        """None while the queue is out of reach."""
        with self._bearing_outages():
            return {bytes(message).decode() for message in self._lists[slot].enqueued_items()}
        return None

    @contextmanager
    def _bearing_outages(self) -> Iterator[None]:
        was_up = self.up
        try:
            yield
        except (RedisError, sqlite3.Error) as error:
            if self.up:
                log.warning("The job queue is not answering, so jobs wait: %s", error)
            self.up = False
        else:
            if not was_up and not self.up:
                log.info("The job queue answers again")
                self.up = True

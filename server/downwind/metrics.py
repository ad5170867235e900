"""Prometheus metrics, and logging that a flood cannot drown."""

import logging
import time

import numpy as np
from prometheus_client import Counter, Gauge, Histogram

from downwind.arrays import Mask
from downwind.ingest.reading import Way

READINGS = Counter("downwind_readings", "Readings stored", ["way"])
DUPLICATES = Counter("downwind_duplicates", "Readings that were already stored")
PROBLEMS = Counter("downwind_problems", "Messages or readings that could not be used in whole")
COMMIT_SECONDS = Histogram("downwind_commit_seconds", "Time to store one batch")
WAITING = Gauge("downwind_waiting_readings", "Readings taken in and not yet committed")
DATABASE_UP = Gauge("downwind_database_up", "Whether readings can be stored")
CONNECTIONS = Gauge("downwind_connections", "Open connections", ["kind"])
NOTIFICATIONS = Counter("downwind_notifications", "Attempts to deliver an alarm", ["channel", "outcome"])

_logged_s: dict[str, float] = {}


def count_batch(ways: np.ndarray, new: Mask, problems: int) -> None:
    for way, count in enumerate(np.bincount(ways[new]).tolist()):
        if count:
            READINGS.labels(Way(way).name.lower()).inc(count)
    DUPLICATES.inc(len(new) - int(np.count_nonzero(new)))
    PROBLEMS.inc(problems)


def log_seldom(log: logging.Logger, message: str, *args: object) -> None:
    """A warning, at most once a second for each kind of message."""
    if time.monotonic() - _logged_s.get(message, -1.0) >= 1:
        _logged_s[message] = time.monotonic()
        log.warning(message, *args)

"""Failures under load, on SQLite and on MariaDB: what was acknowledged is there, once, with nobody's help.

Run: python -m benchmarks.failures

SQLite has no server to stop, so there another process holds its write lock instead.
"""

import random
import sqlite3
import tempfile
import threading
import time
from collections import Counter
from contextlib import closing, contextmanager
from pathlib import Path

from downwind_sim import replay
from downwind_sim.link import Broker, Credentials, Endpoint
from tests.support.crashes import Trial
from tests.support.load import flights
from tests.support.mariadb import MariaDb
from tests.support.mosquitto import Mosquitto
from tests.support.server import Server, wait_for

KILLS, AWAY_S, BROKER_RESTARTS = 20, 30, 3


def kills(server):
    trial, rng = Trial(server, devices=20, readings=10_000), random.Random(0)
    for _ in range(KILLS):
        with trial.under_load(rng.randrange(1000, 6000)):
            server.kill()
        server.start()
        assert trial.acknowledged < 200_000, "the load ran out"
    # Senders resend only what was not acknowledged, so a loss in any round shows at the end.
    trial.finish()
    return trial.acknowledged, *trial.audit()


def outage(server, away):
    trial = Trial(server, devices=20, readings=3000)
    with trial.under_load(10_000):
        with away():
            time.sleep(AWAY_S)
            assert trial.acknowledged < 60_000, "the load ran out"
        wait_for(lambda: trial.acknowledged == 60_000)
    return trial.acknowledged, *trial.audit()


def broker_restarts(server, broker):
    """The simulator's terminals, which keep a reading until a receipt names it."""
    site, senders = server.add_site(), []
    endpoint = Endpoint("127.0.0.1", 0, 0, broker=Broker("127.0.0.1", broker.port))
    for flight in flights(10, 2000):
        arguments = flight, endpoint, Credentials(server.add_device(site)["id"], "", ""), "mqtt"
        options = {"speed": 100, "stop": threading.Event()}
        senders.append(threading.Thread(target=replay.replay, args=arguments, kwargs=options))
        senders[-1].start()
    for _ in range(BROKER_RESTARTS):
        time.sleep(4)
        broker.stop()
        time.sleep(1)
        broker.start()
    for sender in senders:
        sender.join()
    stored = Counter((row["device"], row["seq"]) for row in server.readings(site))
    return 20_000, 20_000 - len(stored), stored.total() - len(stored)


@contextmanager
def stopped(mariadb):
    mariadb.stop()
    yield
    mariadb.start()


@contextmanager
def locked(file):
    with closing(sqlite3.connect(file, timeout=60)) as connection:
        connection.execute("BEGIN EXCLUSIVE")
        yield


def main():
    with MariaDb() as mariadb:
        for name in ("SQLite", "MariaDB"):
            with tempfile.TemporaryDirectory() as text, Mosquitto(Path(text)) as broker:
                file, on_mariadb = Path(text, "downwind.db"), name == "MariaDB"
                url = mariadb.new_database() if on_mariadb else f"sqlite:///{file}"
                away = (lambda: stopped(mariadb)) if on_mariadb else (lambda file=file: locked(file))
                with Server(text, database_url=url, broker_url=f"mqtt://127.0.0.1:{broker.port}") as server:
                    report(name, f"{KILLS} times kill -9", *kills(server))
                    report(name, f"database away for {AWAY_S} s", *outage(server, away))
                    report(
                        name, f"broker restarted {BROKER_RESTARTS} times", *broker_restarts(server, broker)
                    )


def report(database, failure, acknowledged, lost, twice):
    print(f"{database:8} {failure:26} {acknowledged:8,} acknowledged, {lost} lost, {twice} twice", flush=True)


if __name__ == "__main__":
    main()

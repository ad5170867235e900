"""The usual first server: paho-mqtt behind Mosquitto, with an ORM commit for each message."""

import json
import subprocess
import sys
from contextlib import contextmanager

import paho.mqtt.client as mqtt
from sqlalchemy import create_engine
from sqlalchemy.ext.automap import automap_base
from sqlalchemy.orm import Session

from benchmarks.peers.table import NUMBERS


@contextmanager
def paho_orm(broker_port, database_url):
    process = subprocess.Popen(
        [sys.executable, "-m", __name__, str(broker_port), database_url], stdout=subprocess.PIPE
    )
    try:
        assert process.stdout.readline()
        yield process
    finally:
        process.kill()
        process.wait()


def main(broker_port, database_url):
    engine = create_engine(database_url)
    base = automap_base()
    base.prepare(autoload_with=engine)
    session = Session(engine)

    def store(_client, _data, message):
        reading = json.loads(message.payload)
        values = {name: reading.get(name) for name in NUMBERS}
        session.add(base.classes.readings(device=message.topic.split("/")[1], **values))
        session.commit()

    client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2)
    client.on_message = store
    client.on_subscribe = lambda *_: print("ready", flush=True)
    client.connect("127.0.0.1", int(broker_port))
    client.subscribe("downwind/+/readings", qos=1)
    client.loop_forever()


if __name__ == "__main__":
    main(*sys.argv[1:])

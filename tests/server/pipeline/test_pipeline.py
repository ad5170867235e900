"""The queue before the writer, over a database that fails."""

import asyncio
import json
import threading
from contextlib import asynccontextmanager

import pytest
from sqlalchemy.exc import OperationalError

from downwind.base.transport import Transport
from downwind.features.hooks import HOOKS
from downwind.features.live import hub, site_stream
from downwind.features.status import Listening, health
from downwind.pipeline import problems
from downwind.pipeline.pipeline import Pipeline
from downwind.pipeline.reading import NOT_STORED, Decoded, Reading
from downwind.pipeline.writer import Writer
from downwind.transports.json.decode import read_json
from tests.support.air import reading
from tests.support.world import START_S as T

FULL = OperationalError("COMMIT", None, OSError("database or disk is full"))


@asynccontextmanager
async def running(world):
    world.device()
    pipeline = Pipeline(world.database, world.now_ms, HOOKS)
    await pipeline.refresh()
    task = asyncio.create_task(pipeline.run())
    try:
        async with asyncio.timeout(30):
            yield pipeline
    finally:
        task.cancel()


def send(pipeline, world, seconds):
    decoded, terminal = Decoded(), world.device()
    read_json(json.dumps([reading(T - 2000 + one, seq=one) for one in seconds]).encode(), terminal, decoded)
    return pipeline.store(terminal, Transport.HTTP, decoded)


@pytest.mark.parametrize(("error", "answer"), [(FULL, 1), (ZeroDivisionError(), None)])
def test_a_batch_that_failed_is_not_overtaken_by_the_next(world, monkeypatch, error, answer):
    write, committed, tried, overtaking = Writer.write, [], threading.Event(), threading.Event()

    def failing(writer, batch):
        seqs = batch.rows["seq"].tolist()
        if not tried.is_set() or (0 in seqs and answer is None):
            tried.set()
            overtaking.wait(30)
            raise error
        committed.extend(seqs)
        return write(writer, batch)

    async def fly():
        async with running(world) as pipeline:
            first = [send(pipeline, world, seconds) for seconds in ([0], range(1, 400))]
            await asyncio.to_thread(tried.wait, 30)
            second = send(pipeline, world, range(400, 800))
            await asyncio.sleep(0.01)  # it is prepared, and queued behind the first
            overtaking.set()
            return await asyncio.gather(*first, second)

    monkeypatch.setattr(Writer, "write", failing)
    assert asyncio.run(fly()) == [answer, 399, 400]
    assert committed == list(range(0 if answer else 1, 800))


def test_a_failed_store_is_told_to_its_transport_the_devices_page_and_health(world, monkeypatch):
    write = Writer.write

    def failing(writer, batch):
        if len(batch.rows):
            raise ZeroDivisionError
        return write(writer, batch)

    async def fly():
        async with running(world) as pipeline:
            ports, told = Listening(None, 0, 0, 0, None), []
            before = await health(pipeline, ports)
            pipeline.submit(world.device(), Transport.MQTT, Decoded([Reading(so2_ppm=1)]), told.append)
            await pipeline.drain()
            after = await health(pipeline, ports)
            return told, [json.loads(answer.body)["status"] for answer in (before, after)]

    monkeypatch.setattr(Writer, "write", failing)
    assert asyncio.run(fly()) == ([False], ["ok", "degraded"])
    with world.database.read() as connection:
        assert [one.reason for one in problems.of_device(connection, world.device().number)] == [NOT_STORED]


def test_the_map_is_not_vouched_for_while_readings_cannot_be_stored(world, monkeypatch):
    """A full disk still answers queries, so the map would stay green while a hazard waits in the queue."""

    def failing(*_):
        raise FULL

    async def pings(live):
        events = []

        async def gather(listener):
            async for event in listener:
                events.append(event)

        with live.listen(world.site.number, None, None) as listener:
            await asyncio.wait([asyncio.create_task(gather(listener))], timeout=0.3)
            listener.close()
        return sum(b"event: ping" in event for event in events)

    async def watch():
        async with running(world) as pipeline:
            live = hub.Hub(world.database, pipeline, world.now_ms)
            tailing = asyncio.create_task(live.run())
            while not (before := await pings(live)):
                pass  # a ping waits for the first map
            monkeypatch.setattr(Writer, "write", failing)
            send(pipeline, world, [0])
            while pipeline.writing:
                await asyncio.sleep(0.01)
            during = await pings(live)
            tailing.cancel()
            return before > 0, during

    monkeypatch.setattr(site_stream, "_HEARTBEAT_S", 0)
    assert asyncio.run(watch()) == (True, 0)


def test_a_stored_batch_is_answered_though_the_next_one_hangs(world, monkeypatch):
    write, began, queued, answered = Writer.write, threading.Event(), threading.Event(), threading.Event()

    def hanging(writer, batch):
        began.set()
        assert (queued if 0 in batch.rows["seq"] else answered).wait(30)
        return write(writer, batch)

    async def fly():
        async with running(world) as pipeline:
            first = send(pipeline, world, [0])
            await asyncio.to_thread(began.wait, 30)
            second = send(pipeline, world, range(1, 400))
            await asyncio.sleep(0.01)  # it is prepared, and queued behind the first
            queued.set()
            count = await asyncio.wait_for(first, 10)
            answered.set()
            return count, await second

    monkeypatch.setattr(Writer, "write", hanging)
    assert asyncio.run(fly()) == (1, 399)

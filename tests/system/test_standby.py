"""One server at a time: a second is refused on SQLite, and on MySQL stands by and takes over."""

import signal
import socket
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.support.air import ago, reading
from tests.support.crashes import Pager, Trial, freeze_holding_the_ledger, standing_by, state_of
from tests.support.server import Server, wait_for


def test_a_second_server_on_sqlite_is_refused_and_names_the_first(server):
    refusal = server.run("serve", check=False)
    assert refusal.returncode == 2
    assert f"already served by process {server.process.pid} on {socket.gethostname()}" in refusal.stderr
    assert server.send(server.add_device(server.add_site()), [reading(ago(0))])["stored"] == 1


def test_a_standby_takes_over_from_a_frozen_server_and_that_from_it_when_it_dies(tmp_path, mariadb):
    def made(name):
        return Server(tmp_path / name, database_url=url, jobs_at_once=0, **pager.settings(f"/{name}"))

    url = mariadb.new_database()
    with Pager() as pager, made("first") as first, standing_by(made("second")) as second:
        assert f"served by process {first.process.pid}" in second.log
        assert second.api.get("sites").status_code == 503
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.1", second.mqtt_port))
        second.run("token", "create", "--role", "viewer")  # commands write beside both

        trial, site, late_site = Trial(first, devices=4, readings=3000), first.add_site(), first.add_site()
        device, late = first.add_device(site), first.add_device(late_site)
        pager.is_down = True
        first.send(device, [reading(ago(0), grade="severe")])
        with ThreadPoolExecutor() as threads, trial.under_load(500):
            freeze_holding_the_ledger(first, mariadb)
            unanswered = threads.submit(first.send, late, [reading(ago(0), grade="severe")])
            wait_for(lambda: state_of(second) == "serving")
            assert f"Taking over from process {first.process.pid}" in second.log
            first.process.send_signal(signal.SIGCONT)
            assert isinstance(unanswered.exception(), httpx.TransportError | AssertionError)
            wait_for(lambda: state_of(first) == "standby")
        assert second.readings(late_site) == []
        pager.is_down = False
        assert wait_for(lambda: pager.told_of(site), 90) == ["/second"]

        trial.turn_to(second)
        with trial.under_load(500):
            second.kill()
        wait_for(lambda: state_of(first) == "serving")
        assert trial.acknowledged < 12_000
        trial.turn_to(first)
        trial.finish()
        assert trial.audit() == (0, 0)
        assert "Traceback" not in first.log + second.log

        first.kill()
        waits = first.log.count("Standing by")
        first.start()
        assert first.log.count("Standing by") == waits
        with standing_by(second):
            assert second.stop() == 0

"""A job through the death of the server and of its own worker."""

import psutil

from tests.server.jobs.rig import are_gone, family, runs
from tests.support.server import wait_for


def test_a_job_outlives_its_server_which_leaves_no_orphan_and_restarts_its_worker(jobs, tmp_path):
    logged = len(jobs.log)
    [worker] = wait_for(psutil.Process(jobs.process.pid).children)
    worker.kill()
    job = jobs.submit(do="wait", gate=str(tmp_path))
    runs(tmp_path)
    assert "is started again" in jobs.log

    everyone = family(jobs.process)
    jobs.kill()
    wait_for(lambda: are_gone(everyone))
    jobs.start()
    runs(tmp_path, 2)
    (tmp_path / "open").touch()
    assert jobs.results(job)["pid"] == runs(tmp_path)[1][0]
    assert "Traceback" not in jobs.log[logged:]

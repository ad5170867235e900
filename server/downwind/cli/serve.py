"""`downwind serve`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from downwind.cli.options import DatabaseUrl, DataDir, Host, Port, database_of, start_logging
from downwind.cli.worker import JobMemory, JobMinutes, JobsAtOnce, QueueUrl

Text = Annotated[str | None, typer.Option()]
File = Annotated[Path | None, typer.Option(metavar="FILE")]


def serve(
    data_dir: DataDir = None,
    database_url: DatabaseUrl = None,
    host: Host = None,
    ingest_host: Annotated[str | None, typer.Option(help="The same for MQTT and HJ 212 alone.")] = None,
    public_host: Annotated[
        str | None, typer.Option(help="The address that terminals are told to dial.")
    ] = None,
    http_port: Port = None,
    mqtt_port: Port = None,
    hj212_port: Port = None,
    tls_certificate: Annotated[
        Path | None, typer.Option(metavar="FILE", help="PEM; turns on TLS on all three ports.")
    ] = None,
    tls_key: File = None,
    broker_url: Annotated[
        str | None, typer.Option(metavar="URL", help="Also take readings from this broker.")
    ] = None,
    broker_ca_file: File = None,
    webhook_url: Text = None,
    webhook_secret: Text = None,
    smtp_url: Text = None,
    mail_from: Text = None,
    mail_to: Text = None,
    retention_days: Annotated[
        float | None, typer.Option(help="Delete older readings and jobs; off by default.")
    ] = None,
    queue_url: QueueUrl = None,
    jobs_at_once: JobsAtOnce = None,
    job_minutes: JobMinutes = None,
    job_memory_mb: JobMemory = None,
) -> None:
    """Serve the page, REST, MQTT and HJ 212, and run jobs.

    Each option is also an environment variable: --http-port is DOWNWIND_HTTP_PORT.
    """
    flags = dict(locals())
    from downwind import server
    from downwind.accounts import users
    from downwind.settings import load_settings

    settings = load_settings(**flags)
    start_logging(logging.INFO)
    log = logging.getLogger(__name__)
    with database_of(data_dir, database_url) as database:
        log.info("The database is %s", database.url)
        with database.read() as connection:
            if not users.listing(connection):
                log.info("There is no user yet. Make one with: downwind user create NAME --role admin")
        server.serve(settings, database)

"""Runs the revisions on the connection that the caller puts in the configuration.

Each revision is committed together with its number. One that takes long may also commit between its steps.
It must then be able to run again from its start, as must every change of a table, which MySQL commits by
itself.
"""

from alembic import context

connection = context.config.attributes["connection"]


def commit_and_begin(*_: object, **__: object) -> None:
    connection.commit()
    connection.exec_driver_sql("BEGIN IMMEDIATE" if connection.dialect.name == "sqlite" else "BEGIN")


commit_and_begin()  # Alembic leaves the commits alone if it finds a transaction open
context.configure(
    connection=connection,
    version_table=context.config.attributes["version_table"],
    render_as_batch=True,
    on_version_apply=commit_and_begin,
)
context.run_migrations()

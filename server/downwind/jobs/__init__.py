"""Runs long work as jobs, each in a process of its own. See docs/architecture.md.

In the server, `runner` adds a job to the table (`store`) and sends its id as a Huey task (`queues`), and
`upkeep` recovers lost jobs. In a `worker`, the task is an `attempt`, which watches one process from the
`launcher`. That process runs `child`, which does the job's `work`.
"""

"""The job runner: long work, each piece in a process of its own. See docs/jobs.md."""

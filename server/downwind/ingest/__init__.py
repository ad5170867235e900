"""From a terminal's bytes to a committed, acknowledged reading."""

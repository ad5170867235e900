"""Downwind's science, usable with no server."""

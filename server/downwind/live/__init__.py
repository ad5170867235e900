"""Pushing changes to browsers."""

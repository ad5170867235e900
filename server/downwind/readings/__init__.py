"""Stored readings: identity, history, series and export."""

"""Grading air by its toxic gases."""

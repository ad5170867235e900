"""Cellular automata that learn how a slick spreads from two outlines of it.

A place or a velocity is a complex number, east + i·north, in metres or m/s.
Times count from the later outline.
"""

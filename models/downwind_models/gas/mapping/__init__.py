"""From readings along flight lines to a 3D hazard map and the leaks behind it. Start at `estimate.py`."""

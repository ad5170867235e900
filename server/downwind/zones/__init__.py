"""The hazard map: cells, height bands and their grades."""

"""The Downwind service and its command line."""

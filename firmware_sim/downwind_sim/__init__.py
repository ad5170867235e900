"""A simulated drone terminal."""

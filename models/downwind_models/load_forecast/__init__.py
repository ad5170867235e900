"""Where electric load will grow: land-use rules mined by a bee colony, and load densities by class."""

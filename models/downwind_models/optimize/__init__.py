"""Population-based optimisers that score a whole population a call."""

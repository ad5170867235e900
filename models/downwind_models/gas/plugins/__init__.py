"""The gas models as plugins. `plugin.py` has their specs, and each other module does one job."""

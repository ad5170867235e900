"""Python runs this in every process that the tests start, since its folder is on PYTHONPATH."""

import loopback_only

loopback_only.install()

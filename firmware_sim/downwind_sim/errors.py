"""The one error that is the user's to mend."""


class SimulatorError(Exception):
    """A bad scenario or recording, or a server that refuses. The message names the cause."""

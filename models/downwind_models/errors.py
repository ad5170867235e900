"""The one error that is the user's to mend."""


class InputError(ValueError):
    """Bad or ambiguous input. The message names the cause and, where there is one, the remedy."""

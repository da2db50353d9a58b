"""The error that every layer may raise for the user to see."""


class UserError(Exception):
    """Bad usage or settings. The message names the cause and the cure, and is shown without a traceback."""

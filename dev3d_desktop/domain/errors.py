"""Apart from `base`, so that code which runs before the window's first frame need not load pydantic."""


class UserError(Exception):
    """Bad usage or settings. The message names the cause and the cure, and is shown without a traceback."""

"""The one exception that stands for a user's mistake."""


class UserError(Exception):
    """A mistake told in one line that names the file, key or topic."""

"""Errors that tell a caller's mistake from one of ours."""


class WrongType(TypeError):
    """An argument of a type that cannot be used. The command line shows any other `TypeError` as the bug that it is."""


class UnclearForeground(ValueError):
    """An image can be read in two ways. The message names the option that settles it."""

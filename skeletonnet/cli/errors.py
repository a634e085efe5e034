"""Which errors are the user's to fix, and how they are worded."""

from skeletonnet.errors import WrongType

USER_ERRORS = (ValueError, WrongType, OSError, ImportError, MemoryError)


def describe(error: BaseException) -> str:
    """The error in words, with no traceback."""
    if isinstance(error, OSError) and error.strerror and error.filename:
        return f"{error.filename}: {error.strerror}."
    if isinstance(error, USER_ERRORS) and str(error):
        return str(error)
    return f"{type(error).__name__}: {error}"

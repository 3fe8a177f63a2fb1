"""The errors that users see as one message, with no traceback."""


class RfduelError(Exception):
    """Base of every error that rfduel raises on purpose."""


class InputError(RfduelError, ValueError):
    """Bad input or a refusal. The command line exits with status 2."""


class RunError(RfduelError):
    """Work that had started has failed. The command line exits with status 1."""

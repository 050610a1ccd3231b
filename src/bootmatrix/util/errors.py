"""Failures that are explained to the user instead of ending in a traceback."""


class BootmatrixError(Exception):
    """The message names the cause and, where there is one, the remedy."""

    exit_status = 1


class InputError(BootmatrixError):
    """A file, option or inventory that the user has to correct."""

    exit_status = 2

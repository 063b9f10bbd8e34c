"""Errors that a user can cause."""


class FaceAlignError(Exception):
    """Something a user can put right. The message names the file or value, and the cause."""

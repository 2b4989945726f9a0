"""The failures that users are told about, each with its exit code."""


class CipherbenchError(Exception):
    """A failure whose message is complete, so that no traceback is needed."""

    exit_code = 4


class BadInput(CipherbenchError, ValueError):
    """A file, name or value breaks a rule. The message names the field, the value and the rule."""

    exit_code = 2


class NoiseExhausted(CipherbenchError):
    """A result's bound on message and noise does not fit its modulus."""

    exit_code = 3


class WrongResult(CipherbenchError):
    """A result is within its tolerance of the oracle, but fails a further check."""

    exit_code = 3


class CannotMeasure(CipherbenchError):
    """This machine lacks a GPU, a tool, a build or the memory."""

    exit_code = 4


class BuildFailed(CannotMeasure):
    """A variant's own build ran and failed. Unlike a missing tool, that makes a sweep fail."""


class CardUnusable(CannotMeasure):
    """A supported card is there, but this build or its driver cannot use it. A sweep then fails."""

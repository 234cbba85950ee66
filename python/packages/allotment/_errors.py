"""What the package raises, and warns of."""

from __future__ import annotations


class AllotmentError(Exception):
    """The base of this package's exceptions. Jobs that do not fit are no error: they are part of the result."""


class InputError(AllotmentError, ValueError):
    """A problem, a schedule or a setting is wrong. The message names the place and the cause."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line
        """The line of the file that holds the fault, from 1, if there is one."""


class PlannerError(AllotmentError, ValueError):
    """A `Planner` refused a call, such as one with an unknown id, and is as it was."""


class AllotmentWarning(UserWarning):
    """Something in the input was assumed, rounded or passed over."""

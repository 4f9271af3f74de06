"""Refusals as exceptions."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .types import Refusal


class Error(Exception):
    """Why an operation did not happen.

    Attributes:
        code: A stable name for the rule or failure.
        hint: What to do next.
        field: The field at fault, with `expected` and `observed` values.
    """

    def __init__(self, refusal: Refusal) -> None:
        super().__init__(refusal)
        self.code = refusal["code"]
        self.message = refusal["message"]
        self.hint = refusal["hint"]
        self.field = refusal.get("field")
        self.expected = refusal.get("expected")
        self.observed = refusal.get("observed")

    def __str__(self) -> str:
        return self.message


class Refused(Error):
    """A rule forbids it, or the record is invalid."""


class UsageError(Error, ValueError):
    """The arguments are malformed or contradict each other."""


class RuntimeFailed(Error):
    """An agent runtime failed. This is never a verdict."""


class Cancelled(Error):
    """The call's `cancel` event was set."""


BY_KIND = {"refused": Refused, "usage": UsageError, "runtime": RuntimeFailed, "cancelled": Cancelled}

# Tracebacks and pickles then use the public names.
for _class in (Error, *BY_KIND.values()):
    _class.__module__ = "onrecord"


def from_refusal(refusal: Refusal) -> Error:
    return BY_KIND[refusal["kind"]](refusal)

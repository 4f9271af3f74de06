"""A protocol that is given as a dictionary, or as states and a function."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

START = "(start)"


def machine(
    states: Sequence[str],
    validate_transition: Callable[[str, str], object],
    *,
    roles: Sequence[str],
    name: str = "Protocol",
    first: str | None = None,
    final: Sequence[str] | None = None,
    max: int | None = None,
) -> dict[str, Any]:
    """Makes a state machine in which each message is named after the state that it leads to.

    Args:
        states: Their names.
        validate_transition: Whether the second state may follow the first. It is asked once for each pair.
        roles: Who takes part. Each of them may send any message that is allowed.
        name: The protocol's name.
        first: The first message. By default, the first state.
        final: By default, the states that nothing leaves.
        max: How often one enactment may take each transition. A loop needs it, to be sure to end.
    """
    if isinstance(states, str) or not states:
        raise TypeError("states must be a list of names")
    bound = {} if max is None else {"max": max}
    answers = {(one, other): validate_transition(one, other) for one in states for other in states}
    # A coroutine or a dictionary such as {"valid": False} would count as true, and allow everything.
    if not all(isinstance(answer, bool | None) for answer in answers.values()):
        raise TypeError("validate_transition must return True or False, and must not be async")
    allowed = [pair for pair, is_allowed in answers.items() if is_allowed]
    left = {one for one, _ in allowed}
    opening = {"from": START, "to": first or states[0]}
    return {
        "name": name,
        "roles": roles,
        "states": [START, *states],
        "initial": START,
        "final": [state for state in states if state not in left] if final is None else final,
        "transitions": [opening, *({"from": one, "to": other, **bound} for one, other in allowed)],
    }


def with_text(fields: dict[str, object]) -> dict[str, object]:
    """The fields of a request to the guard, with a protocol that was given as a dictionary turned into its text."""
    for key in ("file", "text", "protocol"):
        if isinstance(given := fields.get(key), Mapping):
            form = dict(given)
            validate = form.pop("validateTransition", None) or form.pop("validate_transition", None)
            protocol = machine(validate_transition=validate, **form) if validate else form
            return {**fields, key: None, "text": json.dumps(protocol)}
    return fields

"""A program written against the last release keeps working."""

import pytest

from contract.surface import RELEASED, SURFACES, shapes


@pytest.mark.parametrize("kind", SURFACES)
def test_all_that_was_released_is_still_there(kind):
    released = set((RELEASED / f"{kind}.txt").read_text().splitlines())
    assert released
    assert sorted(released - set(SURFACES[kind]())) == []


@pytest.mark.parametrize(
    ("is_input", "change", "is_break"),
    [
        (True, {"properties": {"a": {"type": "string"}, "b": {"type": "string"}}}, False),
        (True, {"properties": {"a": {"type": ["string", "null"]}}}, False),
        (True, {"required": ["a", "b"]}, True),
        (False, {"required": ["a", "b"]}, False),
        (False, {"required": []}, True),
        (False, {"properties": {"a": {"type": ["string", "null"]}}}, True),
        (False, {"properties": {"b": {"type": "string"}}}, True),
    ],
)
def test_only_additions_to_a_schema_pass(is_input, change, is_break):
    before = {"type": "object", "properties": {"a": {"type": "string"}}, "required": ["a"]}
    lost = set(shapes("T", before, is_input)) - set(shapes("T", before | change, is_input))
    assert bool(lost) == is_break

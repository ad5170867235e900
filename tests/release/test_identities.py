"""A reading's identity never changes, or one that 0.1.0 stored would be doubled when it came again."""

import json

import pytest

from tests.release.identities import PINNED, SHAPES, stored_identities

# In these live messages 0.1.0 missed or misread a value or a status. They now make another reading, so one
# that a terminal sends both before and after the upgrade is kept twice. Files are not among them.
MISREAD = {
    "a bound for a value",
    "a detection limit for a value",
    "a status of the whole reading",
    "a state in place of a status",
    "HJ 212 with a bare flag",
    "HJ 212 with a flag of 2005",
}


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    return stored_identities(tmp_path_factory.mktemp("identities"))


@pytest.mark.parametrize("shape", SHAPES)
def test_a_reading_has_the_identity_that_the_release_gave_it_unless_that_misread_it(stored, shape):
    pinned = json.loads(PINNED.read_text())[shape]
    assert pinned is not None
    assert (stored[shape] == pinned) == (shape not in MISREAD)

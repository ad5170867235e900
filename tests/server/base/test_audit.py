"""The change log shows people words, and not the ids of actions."""

import re

from tests.support.manual import ROOT


def test_the_page_has_words_for_every_action_in_both_languages():
    source = "".join(path.read_text() for path in (ROOT / "server").rglob("*.py"))
    actions = set(re.findall(r'\brecord\([^"()]*"([a-z-]+\.[a-z-]+)"', source))
    words = (ROOT / "web/src/settings/words.ts").read_text()
    assert len(actions) > 25
    assert {action for action in actions if words.count(f'"{action}":') != 2} == set()

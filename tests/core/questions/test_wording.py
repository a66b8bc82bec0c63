import importlib
import pkgutil
from string import Formatter

import pytest

from hermes_dq.core.questions import wording
from hermes_dq.core.questions.validation import LANGUAGES


def placeholders(text):
    return {name for _, name, _, _ in Formatter().parse(text) if name}


def test_no_message_lacks_a_language_or_a_value():
    for key, versions in wording.MESSAGES.items():
        assert set(versions) == set(LANGUAGES), key
        assert all(text.strip() for text in versions.values()), key
        assert placeholders(versions["en"]) == placeholders(versions["ru"]), key


def test_every_section_is_in_the_catalogue_and_no_key_hides_another():
    names = [module.name for module in pkgutil.iter_modules(wording.__path__)]
    sections = [importlib.import_module(f"{wording.__name__}.{name}") for name in names]
    assert sorted(key for s in sections for key in s.MESSAGES) == sorted(wording.MESSAGES)


def test_users_text_is_not_a_template_and_other_languages_get_english():
    assert wording.say("de", "saved", answer="{code} {0}") == "Saved: {code} {0}"


@pytest.mark.parametrize(
    ("seconds", "said"), [(0, "0 s"), (59.6, "1 min"), (3601, "1 h"), (90_061, "1 d 1 h")]
)
def test_durations(seconds, said):
    assert wording.say_duration("en", seconds) == said

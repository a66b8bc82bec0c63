"""`/later`: the words that a person typed, and the reply."""

from __future__ import annotations

import os
import re
from pathlib import Path

from hermes_dq.core.later import entries, evidence
from hermes_dq.core.later.agenda import Agenda, Wish
from hermes_dq.core.questions.errors import InvalidInput, NotFound
from hermes_dq.core.questions.leading_time import split_when


def run(agenda: Agenda, arguments: str) -> str:
    narrator = agenda.narrator()
    word, rest = (*arguments.split(maxsplit=1), "", "")[:2]
    word, rest = word.lower(), rest.strip()
    if word == "list":
        return narrator.listed(agenda.list())
    if word in ("", "help") or (word in ("show", "cancel", "check") and not rest):
        return narrator.say("usage")
    try:
        if word == "show":
            return narrator.shown(agenda.show(rest))
        if word == "cancel":
            just_now, view = agenda.cancel(rest)
            return narrator.cancelled(view, just_now=just_now)
        wish = _claim(agenda.desk.home, rest) if word == "check" else _reminder(arguments)
        return narrator.added(agenda.add(wish, made_by=entries.OPERATOR))
    except NotFound:
        return narrator.say("not_found")
    except InvalidInput as error:
        # A person who types has not met the fields by name.
        problem = re.sub(r"^cmd ", "the shell line ", re.sub(r"^when ", "that ", str(error)))
        return problem[0].upper() + problem[1:]


def _reminder(words: str) -> Wish:
    when, text = _when_and_text(words)
    return Wish(when=when, text=text)


def _claim(home: Path, words: str) -> Wish:
    claim, pipe, given = words.partition("|")
    when, text = _when_and_text(claim)
    given = given.strip()
    if pipe and not given:
        hint = "Put a script's name after it, or leave it out."
        raise InvalidInput("nothing follows the |", field="script", hint=hint)
    if given and _names_script(home, given):
        return Wish(when=when, text=text, script=given)
    return Wish(when=when, text=text, claim=True, cmd=given or None)


def _when_and_text(words: str) -> tuple[str, str]:
    when, text = split_when(words)
    if not text:
        hint = "Say it after the time, like: /later 2h stretch"
        raise InvalidInput("the text is missing", field="text", hint=hint)
    return when, text


def _names_script(home: Path, given: str) -> bool:
    """A lone word that looks like a path is never handed to a shell, even if it is no script."""
    is_lone_path = len(given.split()) == 1 and ("/" in given or "." in given)
    return is_lone_path or os.path.lexists(evidence.scripts_folder(home) / given)

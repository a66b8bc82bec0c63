"""argparse, with short errors that name the nearest right thing."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterable, Sequence
from typing import Any, NoReturn

from hermes_dq.core.cli import exits
from hermes_dq.core.cli.terminal import printable
from hermes_dq.core.cli.verbs import VERBS
from hermes_dq.core.questions.checks import echo, suggest
from hermes_dq.core.questions.text import clip

# Marks the words after `--` as plain, since argparse forgets that when flags and words mix.
# No real argument can hold it.
_PLAIN = "\0"

_SYNONYMS = {"show": "get", "ls": "list", "status": "doctor", "rm": "cancel", "delete": "cancel"}


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(
            **{"formatter_class": _Formatter, "allow_abbrev": False, **options, "add_help": False}
        )
        self.register("type", None, lambda word: word.removeprefix(_PLAIN))
        self.add_argument("-h", "--help", action="help", help="show this help")
        # Shown here, but read by `take_common_flags`, so that they work in any position.
        self.add_argument("-p", "--profile", metavar="NAME", help="the Hermes profile to use")
        self.add_argument("--json", action="store_true", help="print one line of JSON")

    def parse_words(self, words: list[str]) -> argparse.Namespace:
        if "--" in words:
            end = words.index("--")
            words = words[:end] + [_PLAIN + word for word in words[end + 1 :]]
        if self._subparsers is not None:
            return self.parse_args(words)
        self._refuse_unknown_flags(words)
        return self.parse_intermixed_args(words)

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        if self._subparsers is None:
            self._refuse_unknown_flags(args)
        return super().parse_known_args(args, namespace)

    def error(self, message: str) -> NoReturn:
        usage_error(self.prog, clip(message.replace(_PLAIN, ""), 200) + ".")

    def _refuse_unknown_flags(self, words: Sequence[str]) -> None:
        known = self._option_string_actions
        for word in words:
            flag = echo(word.partition("=")[0])
            is_flag = flag[:1] == "-" and " " not in word and flag.lstrip("-")[:1].isalpha()
            if is_flag and flag not in known:
                usage_error(self.prog, f"unknown flag {flag}. {_advice_on(flag, known)}")

    def _check_value(self, action: argparse.Action, value: Any) -> None:
        if action.choices is not None and value not in action.choices:
            name = action.option_strings[-1] if action.option_strings else "the word"
            advice = suggest(str(value), [str(choice) for choice in action.choices])
            usage_error(self.prog, f"{name} cannot be {echo(value)!r}. {advice}")


class _Formatter(argparse.RawDescriptionHelpFormatter):
    def __init__(self, prog: str, **options: Any) -> None:
        super().__init__(prog, max_help_position=26, **options)


def _advice_on(flag: str, known: Iterable[str]) -> str:
    from difflib import get_close_matches

    # Without the dashes, which would make every flag look like every other.
    flags = {name.lstrip("-"): name for name in known}
    typed = flag.lstrip("-").lower()
    close = get_close_matches(typed, flags, n=1)
    close += [name for name in flags if len(typed) > 1 and name.startswith(typed)]
    if close:
        return f"Did you mean `{flags[close[0]]}`?"
    return "Text that starts with a dash goes after `--`."


def usage_error(program: str, message: str) -> NoReturn:
    print(printable(f"{program}: {message}\nSee `{program} --help`."), file=sys.stderr)
    raise SystemExit(exits.INVALID)


def unknown_verb(program: str, word: str) -> NoReturn:
    if word.startswith("-"):
        usage_error(program, f"a verb must come before {echo(word)}. {suggest('', VERBS)}")
    if " " in word or word.endswith("?"):
        usage_error(program, "a verb must come first. Did you mean `ask`?")
    advice = suggest(_SYNONYMS.get(word, word), VERBS)
    usage_error(program, f"unknown verb {echo(word)!r}. {advice}")


def take_common_flags(program: str, argv: Sequence[str]) -> tuple[list[str], str | None, bool]:
    """The other words, the profile, and whether JSON is wanted."""
    words: list[str] = []
    profile, wants_json = None, False
    rest = iter(argv)
    for word in rest:
        if word == "--":
            words += [word, *rest]
        elif word == "--json":
            wants_json = True
        elif word.startswith("--profile="):
            profile = word.partition("=")[2]
        elif word in ("-p", "--profile"):
            profile = next(rest, None)
            if profile is None:
                usage_error(program, f"{word} needs the name of a profile.")
        else:
            words.append(word)
    return words, profile, wants_json


def overview(program: str) -> str:
    return "\n".join(
        [
            f"usage: {program} [-p PROFILE] VERB ... [--json]",
            "",
            "Ask a person a question through Hermes, and get the answer whenever it comes.",
            "",
            "verbs:",
            *(f"  {name:9}{summary}" for name, (_, summary) in VERBS.items()),
            "",
            "examples:",
            f'  {program} ask "Deploy 4.2?" Deploy Hold --require Deploy && ./deploy',
            f"  {program} ask --help",
        ]
    )

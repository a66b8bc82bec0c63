"""Waiting for a question, and turning how it closed into output and an exit code."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from typing import Any

from hermes_dq.core.questions.errors import InvalidInput

from . import exits
from .console import Console
from .parsing import one_of
from .terminal import one_line, shorten

Question = Mapping[str, Any]

_UNANSWERED = {
    "expired": (exits.EXPIRED, "Nobody answered in time."),
    "defaulted": (exits.EXPIRED, "Nobody answered in time, so this is the default."),
    "cancelled": (exits.CANCELLED, "The question was cancelled."),
    "undelivered": (exits.UNDELIVERED, "The question was never delivered."),
    "unconfirmed": (exits.UNCONFIRMED, "The question expired, and may never have been delivered."),
}


def labels_of(question: Question) -> list[str]:
    options = question.get("request", {}).get("options", [])
    return [option if isinstance(option, str) else option["label"] for option in options]


def chosen(question: Question) -> list[str]:
    """The labels, the free text, or the default that applied."""
    if answer := question.get("answer"):
        return list(answer.get("labels") or [answer["value"]])
    return [question["request"]["default"]] if question.get("outcome") == "defaulted" else []


def check_required(label: str | None, labels: Sequence[str]) -> None:
    """Refuse a `--require` that no answer could meet."""
    if label is not None and label not in labels:
        raise InvalidInput(
            f"--require {label!r} is not one of the options",
            field="--require",
            hint=one_of(label, labels) if labels else "This question has no options.",
        )


def await_answer(
    console: Console, question: Question, required: str | None, timeout_s: float | None = None
) -> int:
    if question.get("outcome") is None:
        question = _wait(console, question, timeout_s)
    lines = chosen(question)
    if console.json or lines:
        console.result(question, "\n".join(lines))

    if question["outcome"] != "answered":
        code, remark = _UNANSWERED[question["outcome"]]
        if code == exits.UNDELIVERED and question.get("reason"):
            from .reasons import explain

            remark = " ".join([remark, *explain(question["reason"])])
        console.note(remark)
        return code
    if not question.get("answer"):
        raise InvalidInput(
            "the question was answered, but has since been deleted",
            hint="Ask again under another key.",
        )
    # Free text never meets --require, even if it spells the label.
    if required is not None and required not in question["answer"]["labels"]:
        return exits.OTHER_ANSWER
    return exits.DONE


def _wait(console: Console, question: Question, timeout_s: float | None) -> Question:
    code = question.get("code") or question["id"]
    try:
        if sys.stderr.isatty():
            text = shorten(one_line(question["request"]["question"]), 40)
            console.note(f"Waiting for the answer to {code}: {text}")
        return console.desk.wait(question["id"], timeout_s)
    except KeyboardInterrupt:
        console.note(f"\nThe question stays open. To wait again: {console.program} wait {code}")
        raise

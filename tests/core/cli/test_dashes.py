"""A word that starts with a dash is a flag, or text, or refused. It is never lost."""

import pytest

TO = ("--to", "telegram:2001")
TEXTS = ["-hotfix 4.2: deploy?", "-p 8080", "-p=80 or 81", "-h=a b", "-hot\nfix", "--help me"]
NO_FLAGS = ["-hotfix", "-prod", "-p8080", "-p=8080", "-h=h", "-hh", "--requir=Deploy now"]


@pytest.mark.parametrize("text", TEXTS)
def test_a_word_with_a_space_is_text(dq, ask, text):
    request = ask(text, text, "-p 9090", "Neither", "--context", text, f"--tag={text}")["request"]
    assert request["options"] == [text, "-p 9090", "Neither"]
    assert request["question"] == request["context"] == request["tag"] == text
    assert dq("later", "add", "2h", text, *TO, "--json").result["text"] == text


@pytest.mark.parametrize("word", NO_FLAGS)
@pytest.mark.parametrize("verb", [["ask", "Q?", "A"], ["later"], ["later", "add", "2h", "x"]])
def test_what_only_looks_like_a_flag_is_refused(dq, verb, word):
    ran = dq(*verb, word)
    assert (ran.code, ran.out) == (2, "")
    assert "unknown flag" in ran.err


@pytest.mark.parametrize(
    "words",
    [
        ["ask", "-h", "Deploy", "--require", "Deploy"],
        ["ask", "Q?", "--help", "--wait"],
        ["wait", "-h", "--require=Deploy"],
    ],
)
def test_help_cannot_pass_for_an_answer(dq, words):
    ran = dq(*words)
    assert (ran.code, ran.out) == (2, "")


@pytest.mark.parametrize("text", ["-x", "-h", "--json", "--", "--to"])
def test_a_nested_verb_takes_text_after_two_dashes(dq, text):
    assert dq("later", "add", "--json", *TO, "2h", "--", text).result["text"] == text
    assert dq("later", "--json", "--", "add", "2h", text).result["text"] == text
    for action in ("show", "cancel"):
        assert "An id looks like" in dq("later", action, "--", text).err


@pytest.mark.parametrize("words", [["later", "-x y"], ["list", "--limit", "-x y"]])
def test_a_usage_error_repeats_the_word_as_typed(dq, words):
    assert "'-x y'" in dq(*words).err

"""Nobody but the named responder can answer, and a question has one outcome."""

import time

from tests.gateway.asking import ask, converse, store, unique
from tests.harness import wait_until


def test_a_colleague_can_neither_press_nor_type(gateway, telegram):
    group, colleague = telegram.group(), telegram.user("Bob")
    question = ask(gateway, group)
    assert "someone else" in question.card.press("Deploy", user=colleague).wait()
    group.wait_for("someone else", after=group.say(f"dq {question.code} 1", user=colleague))
    assert question.is_open


def test_a_stranger_learns_nothing(gateway, telegram, model):
    group, stranger = telegram.group(), telegram.stranger()
    question = ask(gateway, group, options=["Plum", "Pear"])
    while_open = question.card.press("Plum", user=stranger).wait()
    typed = group.say(f"dq {question.code} 1", user=stranger)
    group.say("/questions", user=stranger)
    converse(model, group)
    assert len(group.sent(after=typed)) == 1
    assert question.is_open

    token = question.card.data("Plum")
    question.card.press("Pear").wait()
    assert question.card.press(data=token, user=stranger).wait() == while_open


def test_a_colleagues_text_joined_to_the_responders_is_no_answer(gateway, telegram, model):
    topic = telegram.group(forum=True).topic()  # Everyone in a topic shares one session.
    question = ask(gateway, topic)
    prose = unique("Let me think")
    topic.say(prose)
    topic.say(f"dq {question.code} 1", user=telegram.user("Bob"))
    model.wait_for(prose)
    converse(model, topic)
    assert question.is_open


def test_the_responders_answer_counts_right_after_a_colleagues_text(gateway, telegram):
    topic = telegram.group(forum=True).topic()
    question = ask(gateway, topic)
    topic.say("Any news?", user=telegram.user("Bob"))
    topic.say(f"dq {question.code} 2")
    assert question.answer == "Hold"


def test_an_answer_from_another_chat_or_topic_changes_nothing(gateway, telegram):
    forum = telegram.group(forum=True)
    question = ask(gateway, forum.topic())
    for elsewhere in (forum, forum.topic(), telegram.dm(forum.user)):
        told = elsewhere.wait_for(after=elsewhere.say(f"dq {question.code} 1"))
        assert question.text not in told.text
        told.press(data=question.card.data("Deploy")).wait()
    assert question.is_open


def test_a_press_on_another_message_changes_nothing(gateway, chat):
    question, other = ask(gateway, chat), ask(gateway, chat)
    assert "nothing was saved" in other.card.press(data=question.card.data("Deploy")).wait()
    assert question.is_open
    assert other.is_open


def test_someone_who_lost_access_cannot_answer(gateway, telegram, model):
    group = telegram.group(telegram.stranger())
    gateway.pair("telegram", group.user.id)
    question = ask(gateway, group)
    gateway.unpair("telegram", group.user.id)

    question.card.press("Deploy").wait()
    group.say(f"dq {question.code} 1")
    converse(model, group, user=telegram.user())
    assert question.is_open

    gateway.pair("telegram", group.user.id)
    question.card.press("Hold")
    assert question.answer == "Hold"


def test_naming_a_recipient_authorizes_nothing(gateway, telegram):
    chat = telegram.dm(telegram.stranger())
    question = store(gateway, chat)
    assert question.until(reason="not_authorized")["state"] == "queued"
    assert chat.sent() == []
    question.desk.cancel(question.id)


def test_two_presses_at_once_give_one_answer(gateway, telegram):
    group, other = telegram.group(), telegram.user("Bob")
    responders = [str(group.user.id), str(other.id)]
    question = ask(gateway, group, user_id=None, responders=responders)
    presses = {"Deploy": question.card.data("Deploy"), "Hold": question.card.data("Hold")}
    presses = {
        label: question.card.press(data=data, user=user)
        for (label, data), user in zip(presses.items(), (group.user, other), strict=True)
    }
    won = question.answer
    toasts = {label: press.wait() for label, press in presses.items()}
    assert all(won in toast for toast in toasts.values())
    assert [label for label, toast in toasts.items() if "Already" not in toast] == [won]


def test_presses_racing_the_deadline_are_told_the_truth(gateway, telegram):
    deadline = time.time() + 6
    chats = [telegram.dm() for _ in range(8)]
    questions = [store(gateway, chat, expires_at=deadline) for chat in chats]
    cards = [chat.wait_for(q.text) for chat, q in zip(chats, questions, strict=True)]
    presses = []
    for index, (card, question) in enumerate(zip(cards, questions, strict=True)):
        at = deadline + (index - 6) * 0.03
        wait_until(lambda at=at: time.time() >= at, interval=0.002)
        presses.append(card.press(data=f"dq:{question.id}:1"))

    for press, question in zip(presses, questions, strict=True):
        toast, closed = press.wait(), question.get()
        if closed["outcome"] == "answered":
            assert "Deploy" in toast
            assert closed["answered"] <= deadline
        else:
            assert closed["outcome"] == "expired"
            assert "expired" in toast.lower()
    assert questions[-1].get()["outcome"] == "expired"

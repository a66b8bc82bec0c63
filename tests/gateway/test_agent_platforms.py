"""The agent asks on one platform and carries on in another."""

import pytest

from tests.gateway.asking import adopt, use_tool
from tests.harness import Gateway
from tests.standins.irc import NGIRCD, IrcServer
from tests.standins.telegram import TelegramStandIn


@pytest.mark.skipif(not NGIRCD, reason="the IRC server ngircd is not installed")
def test_a_colleagues_answer_on_another_platform_resumes_the_askers_chat():
    with Gateway(TelegramStandIn(), IrcServer(), settings={"enable_tool": True}) as gateway:
        chat, colleague, model = gateway["telegram"].dm(), gateway["irc"].user(), gateway.model
        call = {"action": "ask", "question": "May we merge?", "options": ["Merge", "Wait"]}
        call |= {"platform": "irc", "chat_id": colleague.nick, "chat_type": "dm"}
        (envelope,) = use_tool(model, chat, call | {"user_id": colleague.nick})
        question = adopt(gateway, envelope["result"])
        colleague.wait_for(question.code)
        question.until(state="sent")

        turn = model.when(question.text).reply("Merging now")
        colleague.say(f"dq {question.code} Merge")
        chat.wait_for("Merging now")
        (request,) = turn.requests
        assert f'"answered_by": "{colleague.nick}"' in request.prompt
        assert "Merging now" not in str(colleague.heard())

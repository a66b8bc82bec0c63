"""`nox -s demo`: a script asks through a real Hermes gateway, and you answer in the terminal.

Only Telegram's servers and the model are stand-ins. Nothing leaves this machine.
"""

import shlex
import sys
import textwrap

from tests.harness import TIMEOUT_S, Gateway
from tests.standins.telegram import TelegramStandIn

QUESTION = "Deploy 4.2 to production?"
ASK = ["ask", QUESTION, "Deploy", "Hold", "--expires", "2h", "--require", "Deploy"]
CARD_WIDTH = 56


def show(card):
    lines = [
        line
        for paragraph in card.text.splitlines()
        for line in textwrap.wrap(paragraph, CARD_WIDTH) or [""]
    ]
    if card.labels:
        lines += ["", "  ".join(f"[ {label} ]" for label in card.labels)]
    border = "─" * (CARD_WIDTH + 2)
    for line in (f"╭{border}╮", *(f"│ {line:{CARD_WIDTH}} │" for line in lines), f"╰{border}╯"):
        print(f"  {line}")


def choose(labels):
    if not sys.stdin.isatty():
        print(f"\nNo terminal is attached, so the demo presses {labels[0]}.")
        return labels[0]
    numbered = list(enumerate(labels, 1))
    meanings = {key: label for n, label in numbered for key in (str(n), label.lower())}
    menu = ", ".join(f"{n} for {label}" for n, label in numbered)
    while True:
        if label := meanings.get(input(f"\nPress a button ({menu}): ").strip().lower()):
            return label


def main():
    print(
        "Starting a Hermes gateway in a scratch home, with a stand-in for Telegram...", flush=True
    )
    with Gateway(TelegramStandIn()) as gateway:
        print(f"\nA script runs:\n\n  $ hermes-dq {shlex.join(ASK)} && ./deploy\n")
        script = gateway.cli_popen(*ASK)
        card = gateway["telegram"].home.wait_for(QUESTION)
        print("It waits, and this arrives on your phone:\n")
        show(card)

        label = choose(card.labels)
        toast = card.press(label).wait()
        print(f'\nThe bot says "{toast}" and the card becomes:\n')
        show(card.wait_closed())

        answer, errors = script.communicate(timeout=TIMEOUT_S)
        expected = (label, 0 if label == "Deploy" else 6)
        assert (answer.strip(), script.returncode) == expected, errors
        result = "does not run" if script.returncode else "runs"
        print(f'\nhermes-dq prints "{label}" and exits {script.returncode}, so ./deploy {result}.')


if __name__ == "__main__":
    try:
        main()
    except (KeyboardInterrupt, EOFError):
        print("\nStopped.")

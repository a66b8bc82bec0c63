"""Ask from Python, and act on the answer."""

from hermes_dq.core import Client

with Client() as client:
    question = client.ask(
        "Where should the replica go?",
        [
            {"label": "Frankfurt", "description": "closest to users", "value": "eu-central-1"},
            {"label": "Dublin", "description": "cheapest", "value": "eu-west-1"},
        ],
        expires="4h",
        key="replica-region",
    )
    question = client.wait(question)

if question.answer is None:
    raise SystemExit(f"No decision: {question.outcome}")
print(f"Creating the replica in {question.answer.values[0]}")

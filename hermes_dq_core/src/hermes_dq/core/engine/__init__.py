"""The part that runs inside the gateway: it works the outbox and takes answers."""

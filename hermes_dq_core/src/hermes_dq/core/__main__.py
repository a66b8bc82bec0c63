"""`python -m hermes_dq.core` is `hermes-dq`."""

from hermes_dq.core.cli import main

if __name__ == "__main__":
    raise SystemExit(main())

#!/usr/bin/env bash
# Run a command only if a person says so.   Usage: deploy-gate.sh VERSION COMMAND [ARG...]
set -u
version=$1
shift

# The key makes a retried job pick up the first answer instead of asking again.
hermes-dq ask "Deploy $version to production?" Deploy Hold \
    --key "deploy-$version" --renew --expires 2h --remind 30m --require Deploy >/dev/null
status=$?

case $status in
    0) exec "$@" ;;
    6) echo "Held." >&2 ;;
    3) echo "Nobody answered. Run this again to ask afresh." >&2 ;;
    *) echo "No decision (exit $status). Try: hermes-dq doctor" >&2 ;;
esac
exit "$status"

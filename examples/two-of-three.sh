#!/usr/bin/env bash
# Two of three people must approve. If they are slow, their lead is asked too.
# Usage: two-of-three.sh PLATFORM:GROUP PERSON PERSON PERSON PLATFORM:LEAD_CHAT
set -eu

hermes-dq ask "Rotate the signing key?" Approve Reject \
    --to "$1" --user "$2" --user "$3" --user "$4" --quorum 2 \
    --escalate "${ESCALATE_AFTER:-1h}=$5" --expires 8h --require Approve

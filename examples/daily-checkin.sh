#!/usr/bin/env bash
# Ask once a day, however often this runs. For `hermes cron`, copy it to the profile's scripts/.
set -eu
PATH="$PATH:$HOME/.local/bin"

hermes-dq ask "How did you sleep?" Well Badly --text \
    --key "sleep-$(date +%F)" --tag sleep --expires 12h >/dev/null

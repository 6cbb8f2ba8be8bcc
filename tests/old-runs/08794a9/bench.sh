#!/bin/sh
# Reports x. The launch whose number is in the file `hold` then waits until it is killed.
echo "$ONWARD_TRIAL 0" >>launches
echo "{\"sum\": $1}" >>"$ONWARD_METRICS"
[ ! -e hold ] || [ "$(cat hold)" != "$(wc -l <launches)" ] || exec sleep 1000

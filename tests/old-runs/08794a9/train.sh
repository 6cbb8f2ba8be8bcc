#!/bin/sh
# Adds x to a sum at each step, and saves at every second step. An x of 0 fails.
# The launch whose number is in the file `hold` waits, once it has a checkpoint, until it is stopped.
echo "$ONWARD_TRIAL $ONWARD_START_STEP" >>launches
[ "$1" != 0 ] || { echo "ValueError: x is 0" >&2; exit 1; }
sum=$(cat "${ONWARD_RESUME_FROM:-/dev/null}")
for step in $(seq $((ONWARD_START_STEP + 1)) "${ONWARD_STOP_STEP:-$ONWARD_TOTAL_STEPS}"); do
  while [ "$step" -gt 2 ] && [ -e hold ] && [ "$(cat hold)" = "$(wc -l <launches)" ]; do
    [ ! -e "$ONWARD_STOP_FILE" ] || exit 0
    sleep 0.05
  done
  sum=$((sum + $1))
  echo "{\"step\": $step, \"sum\": $sum}" >>"$ONWARD_METRICS"
  [ $((step % 2)) = 0 ] || continue
  echo $sum >"$ONWARD_CHECKPOINT_DIR/$step"
  echo "{\"step\": $step, \"checkpoint\": \"$step\"}" >>"$ONWARD_METRICS"
done

#!/bin/sh
# Adds up x times each step. Trial 2 fails, and trial 3 waits at step 4 until it is stopped or there is a file `go`.
echo "$1 from $ONWARD_START_STEP" >>launches
[ "$1" != 2 ] || { echo "ValueError: no luck" >&2; exit 1; }
sum=$(cat "${ONWARD_RESUME_FROM:-/dev/null}")
for step in $(seq $((ONWARD_START_STEP + 1)) "$ONWARD_TOTAL_STEPS"); do
  sum=$((sum + $1 * step))
  echo $sum >"$ONWARD_CHECKPOINT_DIR/$step"
  echo "{\"step\": $step, \"sum\": $sum, \"checkpoint\": \"$step\"}" >>"$ONWARD_METRICS"
  while [ "$1 $step" = "3 4" ] && [ ! -e go ]; do
    [ ! -e "$ONWARD_STOP_FILE" ] || exit 0
    sleep 0.05
  done
done

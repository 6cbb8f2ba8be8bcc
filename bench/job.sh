#!/usr/bin/env bash
# Job $1 takes 200 steps of 0.1 s, and saves every 10. Under any runner but Onward it finds its own checkpoint.
from=${ONWARD_START_STEP:-$(cat "saved-$1" 2>/dev/null)}
echo "$1 begins $EPOCHREALTIME ${from:=0}" >>events
for ((step = from + 1; step <= 200; step++)); do
  sleep 0.1 || exit
  echo "$1 does $EPOCHREALTIME $step" >>events
  ((step % 10 == 0)) || continue
  if [[ ${ONWARD_METRICS:-} ]]; then
    echo $step >"$ONWARD_CHECKPOINT_DIR/$step"
    echo "{\"step\": $step, \"checkpoint\": \"$step\"}" >>"$ONWARD_METRICS"
  else
    echo $step >"saved-$1.new" && mv "saved-$1.new" "saved-$1"
  fi
done

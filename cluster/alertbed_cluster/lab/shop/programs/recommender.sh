#!/bin/sh
. /app/common
log INFO "recommender starting"
if [ -e /data/model.lock ]; then
  log ERROR "/data/model.lock exists, taken $(cat /data/model.lock); refusing to open the model"
  exit 1
fi
echo "by $(hostname) at $(date -u +%H:%M:%S)" >/data/model.lock
trap 'rm /data/model.lock; log INFO "shutting down"; exit 0' TERM
if [ -n "$WARM_UP_SECONDS" ]; then
  log INFO "fitting the model once, for $WARM_UP_SECONDS s, before serving"
  timeout "$WARM_UP_SECONDS" awk 'BEGIN { while (1) weight += 1 }' 2>/dev/null & wait $! 2>/dev/null
fi
log INFO "model loaded"
serve "scores refreshed"

#!/bin/sh
. /app/common

restore_baskets() {
  seq "$1" "$2" | awk -v show="$LOG_LEVEL" 'show == "debug" {
    printf "%s DEBUG restored basket %d with %d items\n", strftime("%Y-%m-%dT%H:%M:%SZ"), 100000 + $1, $1 % 7 + 1
  }'
}

log INFO "cart starting"
restore_baskets 1 3000
echo "${TAX_RATE:-0.19}" | grep -qx '[0-9]*\.[0-9]*' || { log ERROR "TAX_RATE: '$TAX_RATE' is not a decimal"; failed=1; }
restore_baskets 3001 12000
[ -z "$failed" ] || { log INFO "start-up checks did not pass"; exit 1; }
log INFO "warming the price cache"
prices=$(seq 1 4000000)
log INFO "price cache holds ${#prices} bytes"
serve "expired idle baskets"

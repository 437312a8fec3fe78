#!/bin/sh
. /app/common
log INFO "cart starting"
log INFO "warming the price cache"
prices=$(seq 1 4000000)
log INFO "price cache holds ${#prices} bytes"
serve "expired idle baskets"

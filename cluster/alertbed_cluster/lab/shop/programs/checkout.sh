#!/bin/sh
. /app/common
log INFO "checkout starting"
: "${CURRENCY:?}" "${PAYMENT_GATEWAY_URL:?}"
log WARN "no tax table for region EU-27, using the built-in one"
case $PAYMENT_API_KEY in
  *[!a-z0-9-]*) log ERROR "cannot sign requests: PAYMENT_API_KEY has a line break or other illegal character"; exit 1 ;;
esac
log INFO "taking payments in $CURRENCY through $PAYMENT_GATEWAY_URL"
serve "order queue is empty"

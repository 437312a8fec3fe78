#!/bin/sh
. /app/common
log INFO "checkout starting"
: "${CURRENCY:?}" "${PAYMENT_GATEWAY_URL:?}"
log INFO "taking payments in $CURRENCY through $PAYMENT_GATEWAY_URL"
serve "order queue is empty"

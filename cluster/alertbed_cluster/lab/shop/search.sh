#!/bin/sh
. /app/common
log INFO "search starting"
log WARN "option fuzzy_v1 is deprecated and will be removed"
serve "index is current"

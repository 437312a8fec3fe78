#!/bin/sh
. /app/common
log INFO "frontend starting"
log INFO "templates compiled"
serve "session sweep done"

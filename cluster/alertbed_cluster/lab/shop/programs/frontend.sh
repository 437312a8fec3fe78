#!/bin/sh
. /app/common
log INFO "frontend starting"
for locale in $LOCALES; do
  log INFO "compiling templates for $locale"
  sleep 10 & wait $!
done
log INFO "templates compiled"
serve "session sweep done"

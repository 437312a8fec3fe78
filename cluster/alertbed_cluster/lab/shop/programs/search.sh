#!/bin/sh
. /app/common
log INFO "search starting"
log WARN "option fuzzy_v1 is deprecated and will be removed"
mkdir -p /tmp/www/cgi-bin
cat >/tmp/www/cgi-bin/query <<'QUERY'
#!/bin/sh
printf 'Content-Type: application/json\r\n\r\n%s\n' \
  "$(awk 'BEGIN { for (i = 0; i < 40000; i++) hits += i % 97 == 0; print "{\"hits\": " hits "}" }')"
QUERY
chmod +x /tmp/www/cgi-bin/query
serve "index is current"

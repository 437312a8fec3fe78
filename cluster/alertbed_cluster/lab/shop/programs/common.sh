# What every small service of the shop does: log, answer HTTP, and stop on SIGTERM.
[ -z "$LOG_FILE" ] || exec >>"$LOG_FILE" 2>&1

log() { level=$1; shift; echo "$(date -u +%Y-%m-%dT%H:%M:%SZ) $level $*"; }

trap 'log INFO "shutting down"; exit 0' TERM

serve() {
  mkdir -p /tmp/www && echo ok >/tmp/www/healthz && echo '{"status": "ok"}' >/tmp/www/index.html
  httpd -p "${PORT:-8080}" -h /tmp/www || exit 1
  log INFO "listening on :${PORT:-8080}"
  while :; do
    sleep 10 & wait $! || exit
    log INFO "$1"
  done
}

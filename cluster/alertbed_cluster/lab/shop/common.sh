# What every service of the shop does: log, answer HTTP, and stop on SIGTERM.
log() { level=$1; shift; echo "$(date -u +%Y-%m-%dT%H:%M:%SZ) $level $*"; }

serve() {
  mkdir -p /tmp/www && echo ok >/tmp/www/healthz
  httpd -p "${PORT:-8080}" -h /tmp/www || exit 1
  log INFO "listening on :${PORT:-8080}"
  trap 'log INFO "shutting down"; exit 0' TERM
  while :; do
    sleep 10 & wait $!
    log INFO "$1"
  done
}

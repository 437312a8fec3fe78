#!/bin/sh
set -e
export PATH="$(echo /usr/lib/postgresql/*/bin):$PATH"
# With arguments, this image is the client.
[ $# -eq 0 ] || exec "$@"
if [ ! -e "$PGDATA/PG_VERSION" ]; then
  echo "$POSTGRES_PASSWORD" >/tmp/password
  initdb --no-sync --no-instructions --wal-segsize=1 --username=orders --pwfile=/tmp/password \
    --auth-local=trust --auth-host=scram-sha-256 >/dev/null
  echo 'host all all all scram-sha-256' >>"$PGDATA/pg_hba.conf"
  echo 'CREATE TABLE orders (id serial PRIMARY KEY, placed timestamptz DEFAULT now(), total numeric, note text)' |
    postgres --single -F postgres >/dev/null 2>&1
fi
exec postgres -c listen_addresses='*' -c shared_buffers=16MB

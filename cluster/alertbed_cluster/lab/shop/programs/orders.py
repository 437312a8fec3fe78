"""Takes orders: each goes into PostgreSQL, and its key into Redis."""

import logging
import os
import signal
import ssl
import sys
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.request import urlopen

import psycopg2
import redis

log = logging.getLogger("orders")


def read_settings() -> dict[str, str]:
    return {name: os.environ[name] for name in ("DB_HOST", "DB_USER", "DB_PASSWORD", "REDIS_HOST")}


def main(read_settings: Callable[[], dict[str, str]] = read_settings) -> None:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    log.info("orders starting")
    settings = read_settings()
    if tax_url := os.environ.get("TAX_URL"):
        log.info("fetching tax rates from %s", tax_url)
        urlopen(tax_url, timeout=5, context=ssl.create_default_context(cafile="/etc/tax/ca.crt")).close()
    database = psycopg2.connect(
        host=settings["DB_HOST"], user=settings["DB_USER"], password=settings["DB_PASSWORD"],
        dbname="postgres", connect_timeout=5,
    )  # fmt: skip
    keys = redis.Redis(settings["REDIS_HOST"], socket_timeout=2)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_response(200 if self.path == "/healthz" else self.take_order())
            self.end_headers()

        def take_order(self) -> int:
            try:
                with database, database.cursor() as cursor:
                    cursor.execute("INSERT INTO orders (total) VALUES (19.90) RETURNING id")
                    (number,) = cursor.fetchone()
                    keys.setex(f"order:{number}", 60, "taken")
            except redis.RedisError as error:
                log.error("order not taken: %s: %s", type(error).__name__, error)
                return 500
            except psycopg2.Error as error:
                log.critical("lost the database: %s", error)
                sys.exit(1)
            log.info("took order %d", number)
            return 200

        def log_message(self, *_: object) -> None:
            pass

    log.info("listening on :8080")
    HTTPServer(("", 8080), Handler).serve_forever()


if __name__ == "__main__":
    main()

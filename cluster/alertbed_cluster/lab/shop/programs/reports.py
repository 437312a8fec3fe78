"""The shop's batch jobs: the nightly sales report, and the import of old orders."""

import json
import logging
import signal
import ssl
import sys
import time
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import psycopg2

ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
SETTINGS = "https://kubernetes.default.svc/api/v1/namespaces/shop/configmaps/report-settings"

log = logging.getLogger("reports")


def read_regions() -> list[str]:
    request = Request(SETTINGS, headers={"Authorization": f"Bearer {(ACCOUNT / 'token').read_text()}"})
    try:
        with urlopen(request, timeout=10, context=ssl.create_default_context(cafile=ACCOUNT / "ca.crt")) as response:
            return json.load(response)["data"]["regions"].split()
    except HTTPError as error:
        sys.exit(f"cannot read the settings: HTTP {error.code}: {json.load(error)['message']}")


def report() -> None:
    regions = read_regions()
    with psycopg2.connect(connect_timeout=5) as database, database.cursor() as cursor:
        for region in regions:
            time.sleep(4)  # Leaves the database to the customers.
            cursor.execute("SELECT count(*) FROM orders")
            log.info("region %s: %d orders", region, *cursor.fetchone())
    log.info("report written")


def import_orders() -> None:
    """It goes on after a refused batch, until the connection is lost."""
    database = psycopg2.connect(connect_timeout=5)
    database.autocommit = True
    insert = "INSERT INTO orders (total, note) SELECT 19.90, repeat(md5(n::text), 30) FROM generate_series(1, 2000) n"
    for batch in range(1, 1000):
        try:
            database.cursor().execute(insert)
            log.info("imported batch %d", batch)
        except psycopg2.Error as error:
            log.error("batch %d: %s", batch, error)
            if database.closed:
                sys.exit(1)
            database.cursor().execute("UPDATE orders SET total = total WHERE id % 3 = 0")


logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
(import_orders if "import" in sys.argv else report)()

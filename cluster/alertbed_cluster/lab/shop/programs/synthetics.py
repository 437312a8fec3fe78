"""Calls each route of the gateway as a customer would, and exports what it saw."""

import signal
import sys
import threading
import time
from collections import Counter
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.error import HTTPError
from urllib.request import Request, urlopen

ROUTES = ("cart", "catalog", "orders", "search")
series: Counter[str] = Counter()


def status_of(route: str) -> int:
    try:
        with urlopen(Request(f"http://127.0.0.1:8080/{route}/", headers={"User-Agent": "synthetics"}), timeout=20) as r:
            return int(r.status)
    except HTTPError as error:
        return error.code
    except OSError:
        return 0


def watch(route: str) -> None:
    while True:
        time.sleep(2)
        started = time.monotonic()
        if code := status_of(route):
            series[f'http_requests_total{{route="{route}",code="{code}"}}'] += 1
            series[f'http_request_duration_seconds_count{{route="{route}"}}'] += 1
            series[f'http_request_duration_seconds_sum{{route="{route}"}}'] += round(time.monotonic() - started, 3)


class Metrics(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_response(200)
        self.end_headers()
        self.wfile.write("".join(f"{name} {value:g}\n" for name, value in dict(series).items()).encode())

    def log_message(self, *_: object) -> None:
        pass


signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
print(f"checking {len(ROUTES)} routes every 2 s; metrics on :9102")
for name in ROUTES:
    threading.Thread(target=watch, args=(name,), daemon=True).start()
HTTPServer(("", 9102), Metrics).serve_forever()

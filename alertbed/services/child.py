"""A service as a child of `up` or `run`.

Its settings arrive on standard input, where no other user can read them. Each line that it writes to
standard output is JSON: its URL once it is ready, and the error if one stops it.
"""

import json
import os
import signal
import sys
from typing import TextIO, cast

from alertbed.services.factory import ServiceConfig, ServiceName, build_service, run_on_its_loop
from alertbed_core.errors import AlertbedError
from alertbed_core.garbage import collect_seldom
from alertbed_core.logs import configure_logging
from alertbed_core.processes import stop_on_signals
from alertbed_core.schema import Versioned
from alertbed_core.service import run_service


async def _main(name: ServiceName, parent: TextIO) -> None:
    config = ServiceConfig.model_validate_json(sys.stdin.readline())
    settings = config.settings
    configure_logging(settings)
    try:
        service = build_service(name, config)
        await run_service(
            service, settings, stop_on_signals(), lambda url: print(json.dumps({"url": url}), file=parent)
        )
    except AlertbedError as error:
        print(json.dumps({"error": str(error), "status": error.exit_status}), file=parent)
    finally:
        # The parent now stops us. A signal that comes while the loop closes would print a traceback.
        signal.set_wakeup_fd(-1)


def prepare() -> None:
    """Does now what every service would do on first use. Forks then share it, and no alert waits for it."""
    collect_seldom()
    ServiceConfig.model_rebuild()
    for model in Versioned.__subclasses__():
        model.model_rebuild()


def serve(name: str) -> None:
    # Keep the pipe for ourselves: libraries and users' tools print to standard output too.
    with os.fdopen(os.dup(1), "w", buffering=1) as pipe:
        os.dup2(2, 1)
        service_name = cast(ServiceName, name)
        run_on_its_loop(service_name, _main(service_name, pipe))


if __name__ == "__main__":
    prepare()
    serve(sys.argv[1])

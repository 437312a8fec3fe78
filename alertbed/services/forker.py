"""Imports what the services share, forks each of them, and says how each ended. forks.py is the other side.

It is a new program, started with the investigator's variables, so no fork inherits anything about a case.
Each argument is a service's name and the descriptors of its three pipes: input, output and status.
"""

import gc
import json
import os
import sys
from contextlib import suppress

from alertbed_core.garbage import collect_seldom


def _become(name: str, source: int, sink: int, status: int) -> None:
    from alertbed.services import child

    os.setsid()
    os.dup2(source, 0)
    os.dup2(sink, 1)
    _tell(status, os.getpid())  # Only now can its group be signalled.
    for descriptor in (source, sink, status):
        os.close(descriptor)
    if line := sys.stdin.readline():  # There is none if the bed stopped first.
        place = json.loads(line)
        os.chdir(place["cwd"])
        os.environ.update(place["env"])
        child.serve(name)


def _tell(status: int, number: int) -> None:
    with suppress(BrokenPipeError):
        os.write(status, b"%d\n" % number)


def main(arguments: list[str]) -> None:
    collect_seldom()
    from alertbed.services import child

    child.prepare()
    gc.freeze()  # A collection would write to every page that the forks share.
    waiting = [(name, [*map(int, pipes)]) for name, *pipes in (argument.split(":") for argument in arguments)]
    statuses: dict[int, int] = {}
    while waiting:
        name, (source, sink, status) = waiting.pop()
        if not (pid := os.fork()):
            for other in (*statuses.values(), *(descriptor for _, pipes in waiting for descriptor in pipes)):
                os.close(other)
            return _become(name, source, sink, status)
        statuses[pid] = status
        os.close(source)
        os.close(sink)
    while statuses:
        pid, how = os.wait()
        _tell(statuses.pop(pid), os.waitstatus_to_exitcode(how))
    os._exit(0)  # It has nothing to flush, and taking its imports apart would only cost time.


if __name__ == "__main__":
    main(sys.argv[1:])

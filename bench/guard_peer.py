"""The peer's side of guard.py, for a Python that has bspl. Its last line is one JSON value."""

import asyncio
import json
import signal
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

from bspl import load_file
from bspl.adapter import Adapter
from bspl.adapter.message import Message
from bspl.generators.mambo import nonlive, unsafe
from bspl.verification import paths
from bspl.verification.mambo import match_paths

CAP_SECONDS = 20.0


class TooSlow(BaseException):
    pass


def give_up(*_: object) -> None:
    raise TooSlow


def faster(*engines: Callable[[], object]) -> float:
    """The CPU seconds of the fastest engine that finishes; the cap if none does."""
    best = CAP_SECONDS
    for engine in engines:
        started = time.process_time()
        try:
            signal.setitimer(signal.ITIMER_PROF, max(best, 0.01))
            engine()
            best = min(best, time.process_time() - started)
        except (TooSlow, Exception):
            pass
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
    return best


def check(file: str, name: str) -> tuple[float, bool]:
    protocol = load_file(file).protocols[name]

    def seconds(question: Callable[[Any], Any], rule: object) -> float:
        def mambo() -> object:
            query = question(protocol)
            return query and next(match_paths(protocol, query, residuate=True, incremental=True, prune=True), None)

        options = {"external": True, "safe": True, "reduction": True}
        return faster(mambo, lambda: paths.verify(protocol, rule, paths.max_paths, **options))

    both = [seconds(unsafe, paths.safety), seconds(nonlive, paths.liveness)]
    return sum(both), max(both) < CAP_SECONDS


class Nowhere:
    async def send(self, message: object) -> None:
        pass


async def rate(file: str, enactment: str) -> float:
    [protocol] = load_file(file).protocols.values()
    systems = {"s": {"protocol": protocol, "roles": {role: name for name, role in protocol.roles.items()}}}
    adapter = Adapter("Shop", systems, {name: [("127.0.0.1", 0)] for name in protocol.roles}, emitter=Nowhere())
    moves = [move for number in range(5000) for move in json.loads(enactment.replace("#", f"{number:07}"))]
    started = time.perf_counter()
    for move in moves:
        schema = protocol.messages[move["message"]]
        if move["action"] == "send":
            await adapter.send(Message(schema, move["payload"], meta={"system": "s"}, adapter=adapter, system="s"))
        else:
            await adapter.receive(
                {"schema": schema.qualified_name, "payload": move["payload"], "meta": {"system": "s"}}
            )
        # It fails if the message was dropped, and brings the enabled set up to date.
        await adapter.process(adapter.events.get_nowait())
    return len(moves) / (time.perf_counter() - started)


signal.signal(signal.SIGPROF, give_up)
if sys.argv[1] == "rates":
    print(statistics.median(asyncio.run(rate(*sys.argv[2:])) for _ in range(5)))
else:
    print(json.dumps([check(*protocol) for protocol in json.loads(sys.argv[2])]))

"""Puts AI agents on the record.

Each function returns the dictionary that the command of the same name prints with `--json`, or raises an `Error`.
Calls release the GIL, and may be made from any thread. Ctrl-C stops the workers and keeps the finished turns.
"""

from typing import TYPE_CHECKING

from ._call import replay as replay
from ._errors import Cancelled as Cancelled
from ._errors import Error as Error
from ._errors import Refused as Refused
from ._errors import RuntimeFailed as RuntimeFailed
from ._errors import UsageError as UsageError
from ._native import ENGINE as ENGINE
from ._native import VERSION
from ._native import Process as Process
from ._operations import *  # noqa: F403

__version__ = VERSION

if TYPE_CHECKING:
    from . import conformance as conformance
    from . import guard as guard
    from . import madp as madp
    from . import mail as mail
    from . import mesh as mesh
    from . import server as server
    from . import types as types
else:

    def __getattr__(name: str) -> object:
        """The submodules load on first use, since their types take longer to make than all the rest."""
        if name not in ("conformance", "guard", "madp", "mail", "mesh", "server", "types"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return __import__(f"{__name__}.{name}", fromlist=[name])

"""Loads our binding to HElib with cuhelib's wrappers linked in.

Raises ImportError where cipherbench was built without HElib, or with one that cannot be wrapped.
"""

import contextlib
import tempfile

# HElib creates helib.log in the working directory as it loads, before it can be told not to.
with tempfile.TemporaryDirectory() as _scratch, contextlib.chdir(_scratch):
    from cipherbench._cuhelib import (
        Ctxt,
        Library,
        Route,
        Unavailable,
        reset_timers,
        set_threads,
        timers,
        version,
    )

__all__ = [
    "Ctxt",
    "Library",
    "Route",
    "Unavailable",
    "reset_timers",
    "set_threads",
    "timers",
    "version",
]

"""Pauses a program that runs under a profiler, where it is not the harness's own child."""

from contextlib import suppress

import psutil

from cipherbench.measure.cleanup import processes_of
from cipherbench.measure.protocol import Exchange


class ProfiledExchange(Exchange):
    """The process protocol through a profiler, which does not pass on that its program stopped."""

    def _stopped(self) -> list[psutil.Process]:
        found = []
        for process in processes_of(self._folder):
            with suppress(psutil.Error):
                if process.status() == psutil.STATUS_STOPPED:
                    found.append(process)
        return found

    def _is_idle(self) -> bool:
        return self._has_ended() or bool(self._stopped())

    def _wake(self) -> None:
        for process in self._stopped():
            with suppress(psutil.Error):
                process.resume()

"""A backend's clock, which leaves out the calls that lead in to a timed one."""

from cipherbench._engine import Engine


class BackendClock:
    """It offers the kit's `Clock` on an engine's marks."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._untimed = 0

    def end_untimed_call(self) -> None:
        """A mark makes a lazy backend do the call's work. These come before all other marks."""
        self._engine.mark()
        self._untimed += 1

    def mark(self) -> None:
        self._engine.mark()

    def intervals(self) -> list[float]:
        untimed, self._untimed = self._untimed, 0
        return self._engine.intervals()[untimed:]

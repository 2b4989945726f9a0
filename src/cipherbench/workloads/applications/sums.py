"""The contexts of an application that takes the sign of a sum, under each value of `digits`."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from typing import Annotated, Literal, TypeVar

from pydantic import Field

from cipherbench.circuits.signs import ClientSign, ServerSign, Sign, largest_magnitude
from cipherbench.circuits.slots import SlotManager
from cipherbench.errors import BadInput
from cipherbench.fhe.evaluator import Evaluator
from cipherbench.parameters import Parameters, load_parameters
from cipherbench.parameters.chain import even_sizes
from cipherbench.parameters.spec import COMPARED_PRIMES
from cipherbench.workloads.applications.base import Application, ApplicationSettings
from cipherbench.workloads.base import Task

_LINEAR_PRIME_BITS = 48
_MAX_SERVER_PRIME = 1021
"""Its polynomials have about r p terms."""


class SumSettings(ApplicationSettings):
    digits: Literal["client", "server"] = "client"
    linear_log_q: Annotated[int, Field(ge=96, le=2000)] = 236
    """Of the linear layers' own context, under digits=client."""


S = TypeVar("S", bound=SumSettings)


class SignsOfSums(Application[S]):
    def roomier(self, task: Task) -> Iterator[tuple[str, Task]]:
        settings = self.settings_of(task)
        for more in (60, 120, 240) if settings.digits == "client" else ():
            changed = settings.model_copy(update={"linear_log_q": settings.linear_log_q + more})
            yield f"linear_log_q={changed.linear_log_q}", replace(task, settings=changed)


def digits_for(parameters: Parameters, magnitude: int) -> int:
    """The least r whose integers reach so far from zero."""
    return next(r for r in count(1) if largest_magnitude(parameters.plain_prime, r) >= magnitude)


def linear_parameters(parameters: Parameters, settings: SumSettings, magnitude: int) -> Parameters:
    """Those of the context that holds the sums. Raises BadInput."""
    name, (p, r) = parameters.name, parameters.plain_power
    if parameters.scheme != "bgv":
        raise BadInput(f"{name}: exact sums need a BGV set")
    needed = digits_for(parameters, magnitude)
    if settings.digits == "server":
        if "linear_log_q" in settings.model_dump(exclude_defaults=True):
            raise BadInput("--set linear_log_q: digits=server has one context, which is the set")
        if r < needed or p > _MAX_SERVER_PRIME:
            raise BadInput(
                f"{name}: digits=server needs p up to {_MAX_SERVER_PRIME}, and for sums up to"
                f" {magnitude} r of at least {needed}; it has p = {p} and r = {r}"
            )
        return parameters
    room = parameters.slot_degree if parameters.has_extension_slots else 1
    if r > 1 or p > COMPARED_PRIMES["bivariate"][1]:
        raise BadInput(
            f"{name}: digits=client needs r = 1 and p up to {COMPARED_PRIMES['bivariate'][1]};"
            f" it has p = {p} and r = {r}. Try --set digits=server"
        )
    if needed > room:
        raise BadInput(
            f"{name}: sums up to {magnitude} have {needed} digits in base {p},"
            f" and a slot of this ring holds {room}"
        )
    ring = {"scheme": "bgv", "m": parameters.order, "p": p, "r": needed}
    # A list of sizes gets no primes for half levels, which would cost the keys their security.
    log_q = settings.linear_log_q
    sizes = even_sizes(log_q, math.ceil(log_q / _LINEAR_PRIME_BITS))
    return load_parameters(ring | {"prime_bits": sizes, "dnum": 2})


def sums_and_sign(
    evaluator: Evaluator, settings: SumSettings, magnitude: int
) -> tuple[SlotManager, Sign]:
    """The manager of the linear layers, and how the signs of their sums are found."""
    linear = linear_parameters(evaluator.parameters, settings, magnitude)
    sums = SlotManager(evaluator.context(linear), settings.slot_manager)
    if settings.digits == "server":
        return sums, ServerSign(sums)
    digits = linear.plain_power[1]
    layout = replace(evaluator.parameters, circuit="bivariate", slot_digits=digits, integer_slots=1)
    return sums, ClientSign(sums, SlotManager(evaluator, settings.slot_manager), layout)

"""`private_q`: an update of a database, whose kind the server does not learn."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from cipherbench.circuits.comparison import to_slots
from cipherbench.circuits.managed_comparison import ManagedComparator
from cipherbench.circuits.non_blocking import NonBlocking
from cipherbench.circuits.polynomials import power, times
from cipherbench.circuits.slots import SlotManager
from cipherbench.errors import BadInput
from cipherbench.fhe.evaluator import Ciphertext, Evaluator
from cipherbench.fhe.steps import Timeline
from cipherbench.parameters import Parameters
from cipherbench.workloads.applications.base import (
    LIVE_COPIES,
    Application,
    ApplicationSettings,
    Result,
)
from cipherbench.workloads.base import MAX_BATCH, Domain, Inputs, Residues, Task, integers_of
from cipherbench.workloads.operands import read_operands

_CODES = {"unknown": 0, "add": 1, "multiply": 2, "power": 3}


class QuerySettings(ApplicationSettings):
    ciphertexts: Annotated[int, Field(ge=1, le=MAX_BATCH)] = 100
    query: Literal["add", "multiply", "power", "unknown"] = "power"
    operand: Annotated[int, Field(gt=-(2**63), lt=2**63)] = 3
    exponent: Annotated[int, Field(ge=0, le=2**20)] = 64
    non_blocking: bool = True


def _encrypted_codes(evaluator: Evaluator, codes: list[int]) -> Ciphertext:
    """Each as the first integer of a ciphertext."""
    integers = np.zeros((len(codes), evaluator.parameters.integers), np.uint64)
    integers[:, 0] = codes
    return evaluator.encrypt(to_slots(evaluator.parameters, integers))


def _branches(evaluator: Evaluator, compact: bool) -> Callable[[Ciphertext], Ciphertext]:
    """From the query to whether it is add, multiply and power: three ciphertexts of 0s or 1s."""
    m, live = SlotManager(evaluator, compact), np.ones(evaluator.parameters.integer_slots, bool)
    comparator = ManagedComparator(m)
    codes = m.track(_encrypted_codes(evaluator, list(_CODES.values())[1:]), live)

    def conditions(query: Ciphertext) -> Ciphertext:
        equal = comparator.equal(m.stack([m.track(query, live)] * 3), codes)
        return evaluator.settle(m.broadcast(equal).ciphertext)

    return conditions


class PrivateQuery(Application[QuerySettings]):
    name = "private_q"
    summary = "Adds, multiplies or raises 100 ciphertexts of integers, as an encrypted query says."
    settings_model = QuerySettings
    fixed_by_input = ("seed", "ciphertexts")

    def domain(self, parameters: Parameters) -> Domain:
        return Residues(parameters.slots, int, 0, parameters.plain_modulus - 1)

    def check(self, parameters: Parameters, settings: QuerySettings) -> None:
        fits = parameters.circuit and not parameters.integers_are_spread
        if not fits or parameters.digit_base**parameters.digit_count < len(_CODES):
            raise BadInput(
                f"{parameters.name}: private_q needs a BGV set with circuit, d and l, whose"
                " integers have two bits or more and fit in a row of slots"
            )

    def live_ciphertexts(self, task: Task) -> int:
        return 8 * len(task.inputs["a"]) + 3 * LIVE_COPIES * task.parameters.slot_digits

    def from_file(
        self, path: Path, parameters: Parameters, settings: QuerySettings
    ) -> tuple[Inputs, int]:
        return read_operands(path, self.operands, self.domain(parameters))

    def completed(self, inputs: Inputs | None, task: Task, data: Path | None) -> Inputs:
        s, modulus = self.settings_of(task), task.parameters.plain_modulus
        shape = (s.ciphertexts, task.parameters.slots)
        rows = inputs or {"a": np.random.default_rng(s.seed).integers(0, modulus, shape)}
        return rows | {"query": np.array([_CODES[s.query], s.operand % modulus, s.exponent])}

    def build(self, evaluator: Evaluator, task: Task) -> Callable[[], Result]:
        e, settings = evaluator, self.settings_of(task)
        code, value, exponent = task.inputs["query"].tolist()
        data, query = e.encrypt(task.inputs["a"]), _encrypted_codes(e, [code])
        operand = e.encrypt(np.full(task.parameters.slots, value))
        helper = NonBlocking(e, settings.non_blocking)
        conditions = _branches(helper.evaluator, settings.slot_manager)

        def each(x: Ciphertext) -> Ciphertext:
            return e.stack([x] * data.batch)

        def selected(answers: Ciphertext, product: Ciphertext, raised: Ciphertext) -> Ciphertext:
            """Each branch is a change to the data, so an unknown query changes nothing."""
            adds, *others = e.split(answers, 3)
            old, *new = e.align([data, product, raised])
            changes = e.sum_of_products(list(map(each, others)), [e.subtract(x, old) for x in new])
            return e.linear_combination([old, each(times(e, adds, operand)), changes], [1, 1, 1])

        def run() -> Result:
            timeline = Timeline()
            pending = helper.submit(timeline.span("conditions")(conditions), query)
            with timeline.span("arithmetic"):
                product, raised = times(e, data, each(operand)), power(e, data, exponent)
            answers = pending.result()
            with timeline.span("selection"):
                total = selected(answers, product, raised)
            return Result(e, total, integers_of, timeline.moments)

        return run

    def expected(self, task: Task) -> NDArray[Any]:
        data, modulus = task.inputs["a"].astype(object), task.parameters.plain_modulus
        code, value, exponent = task.inputs["query"].tolist()
        raised = np.frompyfunc(lambda x: pow(x, exponent, modulus), 1, 1)
        branches = (lambda x: x, lambda x: x + value, lambda x: x * value, raised)
        return np.asarray(branches[code](data) % modulus, np.int64)

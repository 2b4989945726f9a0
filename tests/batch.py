"""What one job of the workflow does with its cells, in the test's own process."""

import math

from cipherbench.measure.runner import TIMEOUT_S
from cipherbench.workflow.measuring import measure_batch
from cipherbench.workflow.planning import Policy, make_plan


def due(store, cells, **policy):
    """The cells that a run would measure, each with its reason."""
    plan = make_plan(store, cells, Policy(**policy))
    return {cell: each.reason for cell, each in plan.due.items()}


def measured(store, cells, budget_s=math.inf, timeout_s=TIMEOUT_S, **policy):
    plan = make_plan(store, cells, Policy(**policy))
    return list(measure_batch(store, plan, budget_s, timeout_s))

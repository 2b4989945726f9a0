"""HElib as it is installed, behind the process protocol."""

from cipherbench import helib
from cipherbench.measure.helib import HElibRun, serve_helib
from cipherbench_kit import Answer, Arrays, Json


def measure(request: Json, inputs: Arrays) -> Answer:
    run = HElibRun(helib, request, inputs)
    return run.answer(run.sampler.collect(request["timing"]))


if __name__ == "__main__":
    serve_helib(measure)

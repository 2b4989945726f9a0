"""Neo's design: its notation, and the kernels of its operations."""

from cipherbench.exhibits.base import Drawing, Exhibit, Results
from cipherbench.exhibits.drawing import descriptions, diagrams, flows, small_runs
from cipherbench.exhibits.drawing.diagrams import Diagram
from cipherbench.exhibits.neo.cells import SET, TOP
from cipherbench.exhibits.neo.model import Sizes
from cipherbench.parameters import load_parameters
from cipherbench.parameters.klss import decompose


def _draw_notation(results: Results) -> Drawing:
    p = load_parameters(SET)
    sizes, log_t = Sizes.at_levels(p, klss=True)[TOP], sum(map(int.bit_length, decompose(p)[0]))
    rows = (
        ("N", "The degree of a polynomial, which is taken modulo X^N + 1", p.degree),
        ("L", "The highest level", p.top),
        ("l", "A ciphertext's level. It has l + 1 limbs.", TOP),
        ("Q", "The product of a fresh ciphertext's primes", f"{p.log_q:.0f} bits"),
        ("P", "The product of the special primes", f"{p.log_pq - p.log_q:.0f} bits"),
        ("T", "The product of the auxiliary primes of KLSS", f"{log_t} bits"),
        ("dnum", "The digits of a key switch at the highest level", len(p.digits)),
        ("alpha", "The limbs of a digit: ceil((L + 1) / dnum)", sizes.digits[0]),
        ("beta", "The digits at level l: ceil((l + 1) / alpha)", len(sizes.digits)),
        ("alpha-tilde", "The limbs of a key digit", p.alpha_tilde),
        (
            "beta-tilde",
            "The key digits: ceil((l + 1 + alpha) / alpha-tilde)",
            len(sizes.key_digits),
        ),
        ("alpha'", "The primes of T", sizes.auxiliary),
        ("WordSize", "The bits in a prime of P Q", max(p.primes).bit_length()),
        ("WordSize_T", "The bits in a prime of T", p.word_size_t),
        ("BatchSize", "The ciphertexts in one call", "the setting batch"),
        ("lambda", "Security, estimated at log PQ", p.security),
    )
    return descriptions.notation(rows, SET)


def _draw_flows(results: Results) -> Drawing:
    names = {"convert": "BConv", "multiply": "ModMUL", "add": "ModADD", "automorphism": "AUTO"}
    panels = [
        flows.panel(title, small_runs.stages(name, SET, klss=True), "KeySwitch", names)
        for title, name in (("(a) HMULT", "hmult"), ("(b) HROTATE", "hrotate"))
    ]
    diagram = Diagram(box=(1.25, 0.95), gap=(0.3, 0), panels=panels)
    return diagrams.draw(diagram, f"Derived from traces on {SET}. The numbers are limbs written.")


EXHIBITS = (
    Exhibit(
        "neo-tab-1",
        "The notation of CKKS and KLSS",
        _draw_notation,
        method="Each value is that of the set as the engine builds it, at its highest level.",
        deviations=(
            "The paper's beta-tilde divides by alpha, and its beta does not follow the level.",
        ),
    ),
    diagrams.exhibit(
        "neo-fig-1",
        "The two kinds of product on a tensor core",
        method="The instructions that our kernels issue, with their rows, columns and terms.",
        deviations=(
            "Before compute capability 9.0, an FP64 product is two of the paper's 8 x 8 x 4.",
        ),
    ),
    diagrams.exhibit(
        "neo-fig-4",
        "Which cores take each step of the six kernels",
        method="neo with its defaults. The steps of a row are one kernel, and those of the NTT one"
        " for each of two passes.",
        deviations=(
            "IP takes tensor cores only if over 80% of their product is not padding. Otherwise all"
            " of it is on CUDA cores.",
        ),
    ),
    Exhibit("neo-fig-5", "The kernels of HMULT and HROTATE", _draw_flows, method=flows.METHOD),
    diagrams.exhibit(
        "neo-fig-9",
        "The four-step NTT and the radix-16 NTT",
        method="The forward transform of one limb at N = 2^16, seen as 256 x 256. A product's"
        " terms are the multiplications for each value.",
        deviations=(
            "The transposes move no data of their own. They are in the order of a pass's loads,"
            " and in the layout that the tensor cores return.",
        ),
    ),
)

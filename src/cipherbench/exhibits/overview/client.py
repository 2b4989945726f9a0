"""What the key holder pays: the time to make keys, to encrypt and to decrypt, and their sizes."""

from collections import defaultdict

from cipherbench.exhibits.base import Drawing, Exhibit, Results, fewer, label
from cipherbench.exhibits.overview.leaderboard.tasks import BFV_SET, CKKS_SETS, in_tfhe, on_set
from cipherbench.records import KEY_SIZES, Cell, Scale, TfheEffective
from cipherbench.tables import Table, shown
from cipherbench.variants import find_variant

_WORKLOADS = {"keygen": "Keys", "encrypt": "Encryption", "decrypt": "Decryption"}
_SETS = (CKKS_SETS[13], CKKS_SETS[16], BFV_SET)


def _cells(scale: Scale) -> list[Cell]:
    on_rings = [cell for params in _SETS for name in _WORKLOADS for cell in on_set(name, params)]
    return on_rings + [cell for name in _WORKLOADS for cell in in_tfhe(name)]


def _draw(results: Results) -> Drawing:
    times = (f"{title} (us)" for title in _WORKLOADS.values())
    sizes = (f"{name.capitalize()} (MB)" for name in (*KEY_SIZES.values(), "ciphertext"))
    table = Table(["Set", "Variant", "Origin", *times, *sizes, "Notes"])
    rows = defaultdict(list)
    for cell in filter(results.ok, _cells("paper")):
        rows[cell.params, cell.variant].append(cell)
    for (params, variant), cells in rows.items():
        each = {name: cells[0].model_copy(update={"workload": name}) for name in _WORKLOADS}
        keys, ciphertext = results.ok(each["keygen"]), results.ok(each["encrypt"])
        is_tfhe = isinstance(results.records[cells[0]].effective, TfheEffective)
        table.add(
            *("its own" if is_tfhe else params, label(find_variant(variant)), "measured"),
            *map(results.time, each.values()),
            *(shown(keys.counters.get(name) if keys else None, 1e6) for name in KEY_SIZES),
            shown(ciphertext.costs.result_bytes if ciphertext else None, 1e6),
            results.notes(each.values()),
            cells=cells,
        )
    return Drawing(table)


CLIENT = Exhibit(
    "cipherbench-client",
    "The key holder's times, and the sizes of keys and ciphertexts",
    _draw,
    cells=fewer(_cells, lambda cell: cell.params == _SETS[0] and cell.variant in ("cpu", "seal")),
    method="The keys are a secret key, a public key and the server's key for relinearisation."
    " Encryption is under the public key, and starts from the values in the host's memory."
    " Decryption ends with the values there. Both include the encoding, and are of one ciphertext"
    " at the top level. Sizes are those in memory, without compression.",
    deviations=(
        "A TFHE ciphertext holds one 64-bit integer, and is encrypted under the secret key. The"
        " server's key is the one that bootstraps, and there is no public key.",
    ),
)

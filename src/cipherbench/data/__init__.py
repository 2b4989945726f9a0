"""The public inputs that cannot ship: where each comes from, and how to get it."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, PositiveInt

from cipherbench import home
from cipherbench.data import convert, download
from cipherbench.errors import BadInput, CannotMeasure
from cipherbench.files import DAMAGED_ARRAYS, MIB, Strict, read_yaml, validate, write_atomically

MAX_BYTES = 16 * MIB
"""Of an archive, packed or not, and of a converted file."""
FOLDER_VARIABLE = "CIPHERBENCH_DATA"
Digest = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
State = Literal["missing", "right", "differs"]


def data_folder() -> Path:
    """Where the inputs are kept unless `--data` says otherwise."""
    return Path(os.environ.get(FOLDER_VARIABLE) or "data")


class File(Strict):
    url: Annotated[str, Field(pattern="^https://")]
    member: str | None = None
    """Its path in the .tar.gz at that address. The size and the checksum are then the member's."""
    size: PositiveInt
    sha256: Digest
    conversion: convert.Conversion | None = None
    arrays_sha256: Digest | None = None
    """Of what the conversion gives."""

    def address(self, mirror: str | None) -> str:
        """A mirror holds each file under its publisher's host name and path."""
        return f"{mirror.rstrip('/')}/{self.url.removeprefix('https://')}" if mirror else self.url

    def _is(self, content: bytes) -> bool:
        if not self.conversion:
            return hashlib.sha256(content).hexdigest() == self.sha256
        try:
            return convert.arrays_digest(content) == self.arrays_sha256
        except DAMAGED_ARRAYS:
            return False

    def state(self, path: Path) -> State:
        if not os.path.lexists(path):  # A link to a disk that is not mounted is the user's too.
            return "missing"
        fits = path.is_file() and path.stat().st_size <= max(self.size, MAX_BYTES)
        return "right" if fits and self._is(path.read_bytes()) else "differs"

    def fetch(self, mirror: str | None = None) -> bytes:
        """The verified content. Raises CannotMeasure."""
        url = self.address(mirror)
        try:
            content = download.read(url, MAX_BYTES if self.member else self.size)
            if self.member:
                content = convert.tar_member(content, self.member, MAX_BYTES)
            if (digest := hashlib.sha256(content).hexdigest()) != self.sha256:
                raise CannotMeasure(
                    f"wrong checksum: got {len(content)} bytes with SHA-256 {digest},"
                    f" not {self.size} with {self.sha256}"
                )
            if self.conversion:
                content = convert.npz(convert.CONVERSIONS[self.conversion](content))
                if not self._is(content):
                    raise CannotMeasure("wrong checksum of the converted arrays")
        except CannotMeasure as error:
            raise CannotMeasure(f"{url}: {error}") from None
        return content

    def get(self, path: Path, mirror: str | None = None, replace: bool = False) -> str:
        """Put it at `path`, and say what that took. Raises BadInput or CannotMeasure."""
        state = self.state(path)
        if state == "right":
            return "already right"
        if state == "missing":
            write_atomically(path, self.fetch(mirror))
            return "downloaded"
        if not replace:
            raise BadInput("differs from the published file; --replace sets it aside")
        # Nothing is moved until the new content is at hand.
        content, aside = self.fetch(mirror), path
        while os.path.lexists(aside):
            aside = aside.with_name(f"{aside.name}.old")
        path.rename(aside)
        write_atomically(path, content)
        return f"downloaded; the file that was there is now {aside.name}"


class Source(Strict):
    credit: str
    licence: str
    licence_file: str | None = None
    """One of its files, which comes along with any other."""
    files: dict[str, File]


class _Catalogue(Strict):
    sources: dict[str, Source]


def sources() -> dict[str, Source]:
    path = home.data() / "params/data.yaml"
    return validate(_Catalogue, read_yaml(path), path).sources


def select(names: Sequence[str]) -> list[Source]:
    """The sources of these files, or these sources whole, or all. Raises BadInput."""
    known, wanted = sources(), {name.lower() for name in names}
    choices = [*known, *(name for source in known.values() for name in source.files)]
    for name in names:
        if name.lower() not in map(str.lower, choices):
            raise BadInput(f"{name}: must be one of {', '.join(choices)}")
    chosen = []
    for key, source in known.items():
        asked = {name for name in source.files if not wanted or wanted & {key, name.lower()}}
        if asked:
            files = {n: f for n, f in source.files.items() if n in {*asked, source.licence_file}}
            chosen.append(source.model_copy(update={"files": files}))
    return chosen

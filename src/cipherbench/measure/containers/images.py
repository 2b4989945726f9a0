"""Gives jobs their variants' images, building those that are missing."""

import json
import socket
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from cipherbench.errors import BuildFailed, CannotMeasure, CardUnusable
from cipherbench.files import write_atomically
from cipherbench.host import sources
from cipherbench.measure.containers import docker, probes
from cipherbench.measure.containers.probes import Sighting
from cipherbench.measure.containers.recipes import ImageRecipe, ImageRecipes
from cipherbench.measure.containers.sandbox import Sandbox
from cipherbench.measure.job import Job
from cipherbench.measure.lock import exclusive
from cipherbench.records import slug
from cipherbench.variants import Variant

_FAILURES = {kind.__name__: kind for kind in (CannotMeasure, CardUnusable)}


class _Attempts:
    """What builds and probes have given, so that one run tries each once, even if it fails.

    A run's jobs are processes of their own, and share the files in the folder `notes`.
    """

    def __init__(self, notes: Path | None) -> None:
        self._notes, self._answers = notes, dict[str, str]()

    def once(self, subject: str, attempt: Callable[[], str]) -> str:
        """Return its answer, or raise its CannotMeasure."""
        name = f"container-{sources.combined([socket.gethostname(), subject])}.json"
        note = self._notes / name if self._notes else None
        if note and note.exists():
            self._answers[subject] = note.read_text(encoding="utf-8")
        if subject not in self._answers:
            try:
                self._answers[subject] = json.dumps(["", attempt()])
            except CannotMeasure as error:
                self._answers[subject] = json.dumps([type(error).__name__, str(error)])
            if note:
                write_atomically(note, self._answers[subject])
        failure, text = json.loads(self._answers[subject])
        if failure:
            raise _FAILURES[failure](text)
        return str(text)

    def sighting(self, subject: str, look: Callable[[], Sighting]) -> Sighting:
        return Sighting.model_validate_json(self.once(subject, lambda: look().model_dump_json()))

    def image(self, recipe: ImageRecipe) -> docker.Image:
        """Find or build it, after those that it is built from. Raises CannotMeasure."""
        if image := docker.find(recipe.tag):
            return image
        for parent in recipe.parents:
            self.image(parent)
        with exclusive("cpu"):  # A build uses every core.
            self.once(recipe.tag, lambda: recipe.build().id)
            return recipe.build()


def provide(recipe: ImageRecipe) -> docker.Image:
    """Find or build an image. Raises CannotMeasure."""
    return _Attempts(None).image(recipe)


def check(variant: Variant) -> None:
    """Raises CannotMeasure if it is known without a build that it cannot run in an image here."""
    _recipe(ImageRecipes(), variant)


def _recipe(recipes: ImageRecipes, variant: Variant) -> ImageRecipe:
    variant.check_device()
    return recipes.variant(variant)


def _sandbox(
    variant: Variant, recipe: ImageRecipe, engine: docker.Engine, attempts: _Attempts
) -> Sandbox:
    """Raises CannotMeasure."""
    try:
        image = attempts.image(recipe)
        packages = attempts.sighting(image.id, lambda: probes.look_at_image(engine, image)).packages
    except CannotMeasure as error:
        raise BuildFailed(f"has no image that runs, as {error}") from None
    if variant.device != "gpu":
        return Sandbox(engine, image, False, packages)
    card = attempts.sighting("the card", lambda: probes.look_at_card(engine, image))
    return Sandbox(engine, image, True, packages, card.metrics)


def name_for(job: Job) -> str:
    """Name a job's image. A variant's kernels for LITE have another than its backend."""
    variant = job.variant
    if variant.built_in:
        return variant.library or variant.name
    return f"plugin-{slug(variant.name)[:100]}-{sources.combined([variant.name])[:6]}"


def contain(jobs: Sequence[Job], notes: Path | None = None) -> list[Job]:
    """The same jobs, each to run in its variant's image. The caller must not hold the lock.

    An image that cannot be had costs only its own jobs. Calls with the same folder `notes` try
    nothing twice. Raises CannotMeasure if there is no engine to use.
    """
    engine, recipes, attempts = docker.engine(), ImageRecipes(), _Attempts(notes)
    variants = {name_for(job): job.variant for job in jobs if job.is_supported}
    wanted, found = dict[str, ImageRecipe](), dict[str, Sandbox | CannotMeasure]()
    for name, variant in variants.items():  # A bad setting is refused before the first build.
        try:
            wanted[name] = _recipe(recipes, variant)
        except CannotMeasure as error:
            found[name] = error
    for name, recipe in wanted.items():
        try:
            found[name] = _sandbox(variants[name], recipe, engine, attempts)
        except CannotMeasure as error:
            found[name] = error
    return [replace(job, sandbox=found.get(name_for(job))) for job in jobs]

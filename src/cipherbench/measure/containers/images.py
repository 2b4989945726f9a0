"""Gives jobs their variants' images, building those that are missing."""

from collections.abc import Sequence
from dataclasses import replace

from cipherbench.errors import BuildFailed, CannotMeasure
from cipherbench.host import sources
from cipherbench.measure.containers import docker
from cipherbench.measure.containers.recipes import ImageRecipe, ImageRecipes
from cipherbench.measure.containers.sandbox import Sandbox, gpu_flags
from cipherbench.measure.job import Job
from cipherbench.measure.lock import exclusive
from cipherbench.records import slug
from cipherbench.variants import Variant


def provide(recipe: ImageRecipe) -> docker.Image:
    """Raises CannotMeasure. A build takes the measuring lock, since it uses every core."""
    if image := docker.find(recipe.tag):
        return image
    with exclusive("cpu"):
        return recipe.build()


def _recipe(recipes: ImageRecipes, variant: Variant) -> ImageRecipe | str:
    try:
        variant.check_device()
        return recipes.variant(variant)
    except CannotMeasure as error:
        return str(error)


def check(variant: Variant) -> None:
    """Raises CannotMeasure if it is known without a build that it cannot run in an image here."""
    variant.check_device()
    ImageRecipes().variant(variant)


def _check_gpu(image: docker.Image) -> None:
    flags = ["--rm", "--network=none", *gpu_flags(), "--entrypoint=true"]
    if (done := docker.ask("run", *flags, image.id)).returncode:
        raise CannotMeasure(
            "Docker cannot give a container the GPU: install the NVIDIA Container Toolkit and"
            " restart the engine, or set CUDA_VISIBLE_DEVICES empty to go without the card."
            f" Docker says: {docker.complaint(done.stderr)}"
        )


def _sandbox(
    variant: Variant, recipe: ImageRecipe, engine: docker.Engine
) -> Sandbox | CannotMeasure:
    """A plug-in that does not build costs its own cells. Any other failure would cost them all."""
    sdk = recipe
    while not variant.built_in and isinstance(parent := sdk.arguments.get("PARENT"), ImageRecipe):
        sdk = parent
    try:
        image = provide(recipe)
    except CannotMeasure as error:
        if variant.built_in or not docker.find(sdk.tag):
            raise
        return BuildFailed(f"has no image, as {error}")
    if variant.device == "gpu":
        _check_gpu(image)
    return Sandbox(image, engine.user, variant.device == "gpu")


def name_for(job: Job) -> str:
    """Name a job's image. A variant's kernels for LITE have another than its backend."""
    variant = job.variant
    if variant.built_in:
        return variant.library or variant.name
    return f"plugin-{slug(variant.name)[:100]}-{sources.combined([variant.name])[:6]}"


def contain(jobs: Sequence[Job]) -> list[Job]:
    """The same jobs, each to run in its variant's image. The caller must not hold the lock.

    Raises CannotMeasure if Docker cannot be used, or if one of our own images does not build.
    """
    engine, recipes = docker.engine(), ImageRecipes()
    variants = {name_for(job): job.variant for job in jobs if job.is_supported}
    # All are checked before the first is built.
    wanted = {name: _recipe(recipes, variant) for name, variant in variants.items()}
    found = {
        name: CannotMeasure(recipe)
        if isinstance(recipe, str)
        else _sandbox(variants[name], recipe, engine)
        for name, recipe in wanted.items()
    }
    return [replace(job, sandbox=found.get(name_for(job))) for job in jobs]

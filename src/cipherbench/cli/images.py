"""`images`."""

from argparse import Namespace
from typing import Any

from cipherbench.cli import flags
from cipherbench.errors import BadInput, CannotMeasure
from cipherbench.measure.containers import docker
from cipherbench.measure.containers.images import provide
from cipherbench.measure.containers.recipes import WORKFLOW, ImageRecipe, ImageRecipes
from cipherbench.variants import all_variants


def _recipe(recipes: ImageRecipes, name: str) -> ImageRecipe:
    try:
        return recipes.workflow() if name == WORKFLOW else recipes.variant(all_variants()[name])
    except CannotMeasure as error:
        raise CannotMeasure(f"{name} {error}") from None


def _state(recipes: ImageRecipes, name: str) -> str:
    try:
        tag = _recipe(recipes, name).tag
    except CannotMeasure as error:
        return f"unavailable: {error}"
    return f"{tag} {image.id}" if (image := docker.find(tag)) else "not built from these sources"


def images(arguments: Namespace) -> int:
    """Build the named images if they are missing; without a name, list them all."""
    known = [*all_variants(), WORKFLOW]
    for unknown in (name for name in arguments.names if name not in known):
        raise BadInput(f"image = {unknown}: must be one of {', '.join(known)}")
    docker.engine()
    recipes = ImageRecipes()
    for recipe in [_recipe(recipes, name) for name in arguments.names]:
        docker.ask("tag", provide(recipe).id, f"{recipe.repository}:latest").check_returncode()
    shown = arguments.names or known
    for name in shown:
        print(name.ljust(max(map(len, shown)) + 2) + _state(recipes, name))
    return 0


def register(commands: Any) -> None:
    sub = flags.command(commands, "images", images)
    sub.set_defaults(measures=True)  # An image must have the sources that this build names.
    sub.add_argument("names", nargs="*", metavar="NAME", help=f"a variant, or {WORKFLOW}")

"""Load the pages' templates, in which every value is escaped."""

from collections.abc import Callable
from pathlib import Path

import jinja2

FOLDER = Path(__file__).parent


def template(name: str, **filters: Callable[..., object]) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(FOLDER),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= filters
    return environment.get_template(name)

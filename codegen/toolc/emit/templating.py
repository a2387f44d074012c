"""Render the Jinja templates. They only lay out text that is already decided."""

from __future__ import annotations

from pathlib import Path

import jinja2

_PACKAGE = Path(__file__).parent.parent
# A wheel holds the templates inside the package; a checkout holds them at its root.
TEMPLATES = (
    _PACKAGE / "templates"
    if (_PACKAGE / "templates").is_dir()
    else _PACKAGE.parent.parent / "templates"
)
RUNTIME = _PACKAGE / "runtime"

_environment = jinja2.Environment(
    loader=jinja2.FileSystemLoader(TEMPLATES),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
    auto_reload=False,
)


def render(template: str, **values: object) -> str:
    return _environment.get_template(template).render(values)

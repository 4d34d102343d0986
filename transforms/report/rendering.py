"""Fill a template, with its styles and scripts inside it, and keep the result within its size."""

import base64
import hashlib
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from transforms.report import charts
from transforms.version import VERSION

MAX_BYTES = 9_500_000
# A page's scripts share one scope. While loading, each uses only what those before it define.
SHARED_SCRIPTS = ("elements.js", "text.js", "address.js", "csv.js")
_RETRY_FILL = 0.8  # of MAX_BYTES, which the next attempt at a page that was too large aims for
_HERE = Path(__file__).parent


def fitted(page_at: Callable[[float], bytes]) -> bytes:
    """The page with as much detail, from 0 to 1, as fits in `MAX_BYTES`."""
    detail = 1.0
    while len(page := page_at(detail)) > MAX_BYTES:
        detail *= _RETRY_FILL * MAX_BYTES / len(page)
    return page


def render(
    template: str, styles: Sequence[str], scripts: Sequence[str], **content: object
) -> bytes:
    script = Markup("\n").join(map(_asset, scripts))
    page = _templates().get_template(template)
    return page.render(
        style=Markup("\n").join(map(_asset, styles)),
        script=script,
        # The page's content security policy lets this script run, and no other.
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        version=VERSION,
        **content,
    ).encode(errors="replace")


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["count"] = "{:,}".format
    templates.globals["plot"] = charts
    return templates


def _asset(name: str) -> Markup:
    return Markup((_HERE / "static" / name).read_text(encoding="utf-8"))

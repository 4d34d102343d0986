"""Put the page together."""

import base64
import hashlib
import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from transforms import files
from transforms.output.folder import REPORT
from transforms.output.manifest import read_manifest
from transforms.report import charts
from transforms.report.about import describe_run
from transforms.report.documents import describe_topics
from transforms.report.periods import EVERYTHING, Scope
from transforms.report.timeline import build_timeline
from transforms.version import VERSION

MAX_BYTES = 9_500_000
_RETRY_FILL = 0.8  # of MAX_BYTES, which the next attempt at a page that was too large aims for

_HERE = Path(__file__).parent
_STREAM_STYLES = ("vendor/uPlot.min.css", "static/page.css", "static/stream.css")
# A page's scripts share one scope, and each uses only what those before it define.
_STREAM_SCRIPTS = (
    "vendor/uPlot.iife.min.js",
    *(
        f"static/{name}.js"
        for name in ("text", "time", "timeline", "chart", "lists", "topic", "map", "stream")
    ),
)
_DOCUMENT_STYLES = tuple(
    f"static/{name}.css" for name in ("page", "documents", "charts", "subtopics")
)
_DOCUMENT_SCRIPTS = ("static/text.js", "static/documents.js")


def write_report(folder: str) -> None:
    """Write a run's report.html from whatever its folder holds so far."""
    files.write_atomically(files.join(folder, REPORT), render_report(folder), durable=False)


def render_report(
    folder: str, scope: Scope = EVERYTHING, slot_map: dict[str, object] | None = None
) -> bytes:
    """The page, with as much detail as fits in `MAX_BYTES`."""
    manifest = read_manifest(folder)
    run = describe_run(folder, manifest)
    detail = 1.0
    while True:
        if manifest.pipeline == "stream":
            timeline = build_timeline(folder, scope, detail)
            page = _render(
                "stream.html",
                _STREAM_STYLES,
                _STREAM_SCRIPTS,
                run=run,
                timeline=timeline and _as_script({**timeline, "map": slot_map}),
                licence=_asset("vendor/uPlot.LICENSE.txt"),
            )
        else:
            topics = describe_topics(folder, manifest, detail)
            page = _render("documents.html", _DOCUMENT_STYLES, _DOCUMENT_SCRIPTS, run=run, **topics)
        if len(page) <= MAX_BYTES:
            return page
        detail *= _RETRY_FILL * MAX_BYTES / len(page)


def _render(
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
    return Markup((_HERE / name).read_text(encoding="utf-8"))


def _as_script(data: dict[str, object]) -> Markup:
    """JSON that no text in it can break out of. Jinja's `tojson` would triple Arabic's size."""
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
    return Markup(text.replace("<", "\\u003c"))

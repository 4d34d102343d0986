"""The page of a stream run."""

from datetime import datetime

import orjson
import pyarrow as pa

from transforms.errors import UserError
from transforms.output.manifest import Manifest
from transforms.report.about import describe_run
from transforms.report.rendering import SHARED_SCRIPTS, fitted, render
from transforms.report.stream.data import describe_stream, text_options_of
from transforms.report.stream.recounting import add_recounts
from transforms.report.stream.rows import EVERYTHING, RunRows, Scope

_STYLES = ("page.css", "stream/layout.css", "stream/chart.css", "stream/lists.css")
_LIVE_SCRIPTS = (*SHARED_SCRIPTS, "stream/time.js", "stream/live.js")
_MODULES = "run words dates search view ticks chart pointer overview parts stories slot topic"
_MODULES += " alerts map heading main"
_SCRIPTS = (*_LIVE_SCRIPTS, *(f"stream/{name}.js" for name in _MODULES.split()))
_DATA_TAG = b'<script id="run" type="application/json">'


def page_by_run(folder: str, manifest: Manifest, *, recent: bool) -> bytes:
    """Never reads `assignments/`."""
    pa.default_memory_pool().release_unused()  # what the run has freed, so as not to add to it
    return _page(_rows(folder, manifest, EVERYTHING, recent), manifest, None)


def page_on_request(
    folder: str, manifest: Manifest, scope: Scope, mapped: datetime | bool | None
) -> bytes:
    rows, slot_map = _rows(folder, manifest, scope, False), None
    add_recounts(rows, text_options_of(manifest))
    if scope != EVERYTHING and not any(rows.batches("slots", [])):
        raise UserError(f"{folder} has no slot for that --key, --since or --until. Widen them.")
    if mapped:
        from transforms.report.stream.slot_map import map_slot

        slot_map = map_slot(rows, manifest, mapped if isinstance(mapped, datetime) else None)
    return _page(rows, manifest, slot_map)


def _rows(folder: str, manifest: Manifest, scope: Scope, recent: bool) -> RunRows:
    # A run that has only just started has no settings yet, and no rows.
    return RunRows(folder, manifest.settings.get("timeslot", 60), scope, recent=recent)


def _page(rows: RunRows, manifest: Manifest, slot_map: dict[str, object] | None) -> bytes:
    run = describe_run(rows.folder, manifest, recent=rows.is_cut)

    def page(detail: float) -> bytes:
        data = describe_stream(rows, manifest, detail)
        frame = render(
            "stream.html",
            _STYLES,
            _SCRIPTS if data else _LIVE_SCRIPTS,
            run=run,
            has_data=bool(data),
            is_recent=rows.is_cut,
            is_complete=data and data["isComplete"],
            health=orjson.dumps(manifest.health).decode(),
        )
        # The data goes in as bytes. As a string, one emoji would make it four times as large.
        return frame.replace(_DATA_TAG, _DATA_TAG + _as_script(data and {**data, "map": slot_map}))

    return fitted(page)


def _as_script(data: dict[str, object] | None) -> bytes:
    """JSON that no text in it can break out of."""
    return orjson.dumps(data, option=orjson.OPT_SERIALIZE_NUMPY).replace(b"<", b"\\u003c")

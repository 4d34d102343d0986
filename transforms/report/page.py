"""Make the page that fits a run's pipeline."""

from datetime import datetime

from transforms import files
from transforms.output.folder import REPORT
from transforms.output.manifest import Manifest, read_manifest
from transforms.report.about import describe_run
from transforms.report.documents import describe_topics
from transforms.report.rendering import SHARED_SCRIPTS, fitted, render
from transforms.report.stream.rows import EVERYTHING, Scope

_DOCUMENT_STYLES = ("page.css", "documents.css", "charts.css", "subtopics.css")
_DOCUMENT_SCRIPTS = (*SHARED_SCRIPTS, "documents.js")


def write_report(folder: str, *, recent: bool = False) -> None:
    """Write a run's report.html from whatever its folder holds so far.

    With `recent`, as always while it is running, a long stream's page shows only its latest slots.
    Writing it then takes no longer as the run grows older.
    """
    manifest = read_manifest(folder)
    if manifest.pipeline == "stream":
        from transforms.report.stream.page import page_by_run  # which needs numba

        page = page_by_run(folder, manifest, recent=recent or manifest.status == "running")
    else:
        page = _documents_page(folder, manifest)
    files.write_atomically(files.join(folder, REPORT), page, durable=False)


def render_report(
    folder: str, scope: Scope = EVERYTHING, mapped: datetime | bool | None = None
) -> bytes:
    """The page on request, which may read `assignments/`. `mapped` asks for the map of a slot."""
    manifest = read_manifest(folder)
    if manifest.pipeline != "stream":
        return _documents_page(folder, manifest)
    from transforms.report.stream.page import page_on_request

    return page_on_request(folder, manifest, scope, mapped)


def _documents_page(folder: str, manifest: Manifest) -> bytes:
    run = describe_run(folder, manifest)

    def page(detail: float) -> bytes:
        topics = describe_topics(folder, manifest, detail)
        return render("documents.html", _DOCUMENT_STYLES, _DOCUMENT_SCRIPTS, run=run, **topics)

    return fitted(page)

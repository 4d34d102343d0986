"""`report.html`: one offline page made from a run's folder.

Python chooses what fits on the page, templates/ lays it out, and static/ styles it and makes it
respond.
"""

from transforms.report.page import write_report

__all__ = ["write_report"]

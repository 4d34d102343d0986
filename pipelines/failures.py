"""Find the one line that a user needs in what a runner raises."""

import re

from transforms.errors import UserError

_STEP_SUFFIX = re.compile(r" \[while running .*", re.S)
# A job server hands back a worker's exception only as text.
_RELAYED = {
    r"transforms\.errors\.UserError: (.+)": "{}.",
    r"Error: \[Errno \d+\] (.+)": "A worker failed: {}. Check its disks and the paths given.",
    r"ModuleNotFoundError: (.+)": "A worker failed: {}. Install topictide on every worker.",
    r"(?m)^([\w.]*Error\b.*)": "A worker failed: {}. Check its log.",
}


def first_line(error: BaseException) -> str:
    text = error.details() if hasattr(error, "details") else str(error)  # as gRPC's errors have
    return text.strip().partition("\n")[0].rstrip(".")


def as_mistake(error: BaseException | None) -> BaseException | None:
    """The mistake, refusal by the system or Ctrl-C that made a step fail, if that was the cause."""
    while error:
        if isinstance(error, UserError):
            return UserError(_STEP_SUFFIX.sub("", str(error)))
        if isinstance(error, KeyboardInterrupt) or (isinstance(error, OSError) and error.strerror):
            return error
        error = error.__cause__ or error.__context__
    return None


def worker_failure(report: str) -> UserError:
    """The same, for a job that failed. `report` may hold the traceback of a worker."""
    for pattern, message in _RELAYED.items():
        if relayed := re.search(pattern, report):
            return UserError(message.format(_STEP_SUFFIX.sub("", relayed[1]).rstrip(".")))
    cause = report.strip().partition("\n")[0].rstrip(".")
    return UserError(f"The job failed: {cause}. Check the runner's logs.")

"""Post an alert to a URL, in the form that Slack and its like display. The URL is a secret."""

import base64
import html
import json
import re
import urllib.request
from dataclasses import dataclass, field
from http.client import HTTPException
from pathlib import Path
from typing import Self
from urllib.error import HTTPError, URLError
from urllib.parse import unquote, urlsplit

from pipelines.cli.terminal import without_controls
from pipelines.monitoring.news import AlertMessage, alert_lines
from transforms.errors import UserError
from transforms.version import VERSION

ANSWER_SECONDS = 10
_FAULTS_OF_THE_MESSAGE = (400, 413, 422)
_FULL_WIDTH = 0xFEE0  # the distance from an ASCII sign to its wide twin
# Marks of mentions, channels and Markdown, and the colons and dots of addresses.
_ACTIVE = re.compile(r"[@#~*_`\[\]\\]|(?<=[^\W\d]):(?=\S)|(?<=\S):(?=/)")
_DOT_OF_A_HOST = re.compile(r"(?<=[^\s.])\.(?=[^\W\d]|\d+\.\d)")


def inert(text: str) -> str:
    """One line that reads the same, but in which a chat finds no mention, link or markup.

    Some chats have no way to escape these, so their signs give way to others that look alike.

    >>> print(inert("<!here> @ann: 3.5 m at https://flood.example"))
    &lt;!here&gt; ＠ann: 3.5 m at https：//flood․example
    """
    text = _ACTIVE.sub(lambda sign: chr(ord(sign[0]) + _FULL_WIDTH), without_controls(text))
    return html.escape(_DOT_OF_A_HOST.sub("\N{ONE DOT LEADER}", text), quote=False)


class Undelivered(Exception):
    """Says why, without the URL. `is_own_fault` if the receiver may yet take other alerts."""

    def __init__(self, reason: str, *, is_own_fault: bool = False, wait: int = 0) -> None:
        super().__init__(reason)
        self.is_own_fault, self.wait = is_own_fault, wait


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirected POST would become a GET, and succeed without its alert."""

    def redirect_request(self, *_: object) -> None:
        return None


@dataclass(frozen=True)
class Webhook:
    url: str = field(repr=False)
    login: dict[str, str] = field(repr=False)

    @classmethod
    def of(cls, given: str) -> Self:
        """From a URL, or from the path of a file that holds one."""
        try:
            if "://" not in given:
                given = Path(given).expanduser().read_text(encoding="utf-8-sig")
            url = urlsplit(given.strip())
            is_url = url.scheme in ("http", "https") and url.hostname and url.port != 0
        except (OSError, ValueError):
            is_url = False
        if not is_url or not re.fullmatch("[!-~]+", given.strip()):
            raise UserError("Give --webhook a URL that starts https://, or a file that holds one.")
        user, _, host = url.netloc.rpartition("@")
        login = {"Authorization": f"Basic {base64.b64encode(unquote(user).encode()).decode()}"}
        return cls(url._replace(netloc=host).geturl(), login if user else {})

    def post(self, alert: AlertMessage) -> None:
        text = "\n".join(map(inert, alert_lines(alert)))
        body = {"text": text, "mrkdwn": False, "unfurl_links": False, **alert}
        headers = {
            "Content-Type": "application/json",
            "Idempotency-Key": alert["id"],
            "User-Agent": f"topictide/{VERSION}",
        }
        request = urllib.request.Request(self.url, json.dumps(body).encode(), headers | self.login)
        try:
            urllib.request.build_opener(_NoRedirects).open(request, timeout=ANSWER_SECONDS).close()
        except HTTPError as error:
            error.close()
            wait = error.headers.get("Retry-After", "")
            raise Undelivered(
                f"it answered with HTTP {error.code}",
                is_own_fault=error.code in _FAULTS_OF_THE_MESSAGE,
                wait=int(wait) if wait.isdecimal() else 0,
            ) from None
        except (OSError, HTTPException, ValueError) as error:
            cause = error.reason if isinstance(error, URLError) else error
            reason = getattr(cause, "strerror", None) or "it did not answer"
            raise Undelivered(reason.partition(" (_ssl")[0].rstrip(".")) from None

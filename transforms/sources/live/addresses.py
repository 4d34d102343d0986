"""Which inputs are feeds on a server, and how to name one without its secrets."""

import re

KAFKA, WEBSOCKETS = "kafka", ("ws", "wss")


def scheme_of(address: str) -> str:
    return address.partition("://")[0].strip().lower() if "://" in address else ""


def is_served(address: str) -> bool:
    return scheme_of(address) in (KAFKA, *WEBSOCKETS)


def public_name(address: str) -> str:
    """Without the parts of a URL in which services put passwords and tokens. A file keeps its path.

    >>> public_name("wss://me:hunter2@feeds.example:444/v1/hunter2?token=hunter2")
    'wss://feeds.example:444'
    >>> public_name("kafka://broker.example:9092/posts")
    'kafka://broker.example:9092/posts'
    """
    if not is_served(address):
        return address
    scheme, rest = scheme_of(address), address.strip().partition("://")[2]
    host, *others = re.split("[/?#]", rest)
    if "@" in "".join(others):  # a password may have a slash in it, and a token an @
        host = ""
    topic = others[:1] if scheme == KAFKA and rest.startswith(f"{host}/") else []
    return "/".join([f"{scheme}://{host.rpartition('@')[2]}", *topic])

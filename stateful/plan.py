"""All that decides a stream's output, which a resumed run must therefore keep."""

from dataclasses import dataclass, field

from stateful.settings import ALERT_POSTS, Settings, microseconds
from stateful.stories.watching import MOST_WATCHES, alternatives
from transforms.errors import UserError
from transforms.text import TextOptions


@dataclass(frozen=True)
class Plan:
    """Each value of `key_field`, and each `reset_every` seconds, has an agent set of its own."""

    settings: Settings = field(default_factory=Settings)
    text: TextOptions = field(default_factory=TextOptions)
    key_field: str | None = None
    reset_every: float | None = None
    with_terms: bool = False
    kept: tuple[str, ...] = ()  # the columns of assignments/ after `author` and `link`
    watches: tuple[tuple[str, str], ...] = ()  # each a name and its words
    alert_posts: int = ALERT_POSTS

    def __post_init__(self) -> None:
        slot = microseconds(self.settings.timeslot)
        if self.reset_every is not None and (not self.reset_span or self.reset_span % slot):
            raise UserError("--reset-every would cut a slot in two. Give a multiple of --timeslot.")
        if len(self.watches) > MOST_WATCHES:
            raise UserError(f"Give at most {MOST_WATCHES} of --watch. One can have many words.")
        if self.alert_posts < 2:
            raise UserError("--alert-posts must be 2 or more.")
        for _, words in self.watches:
            alternatives(words, self.text)

    @property
    def reset_span(self) -> int | None:
        return None if self.reset_every is None else microseconds(self.reset_every)

"""What a user can set about topic detection, and the paper's two sets of values."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

from transforms.errors import UserError

SECOND = 1_000_000  # times and spans are whole microseconds everywhere but in `Settings`
MILLISECOND = 1_000

_PAPER = {"init_agents": 5, "init_agent_cap": 2, "topics": 2, "rank_by": "size"}
ALERT_POSTS = 10  # of about the last 500, that a story or a watch needs for an alert
PRESETS: dict[str, dict[str, Any]] = {
    "paper-covid": {
        **_PAPER,
        "timeslot": 86_400.0,
        "comm_int": 5_400.0,
        "window": 86_400.0,
        "assign_radius": 0.75,
        "outlier_threshold": 0.78,
        "fading_rate": 0.5,
        "min_weight": 0.4,
        "keywords": 5,
    },
    "paper-facup": {
        **_PAPER,
        "timeslot": 60.0,
        "comm_int": 60.0,
        "window": 120.0,
        "assign_radius": 0.70,
        "outlier_threshold": 0.73,
        "fading_rate": 0.0,
        "min_weight": 0.0,
        "keywords": 9,
    },
}


@dataclass(frozen=True)
class Settings:
    """How the stream finds topics. Durations are in seconds, and None follows the stream.

    The method is ComStreamClust (Najafi et al. 2020). An *agent* is a cluster of recent posts.

    Attributes:
        timeslot: the length of a *slot*, the time for which topics are reported together.
        comm_int: the time between *exchanges*, at which agents give up their outliers.
        window: how long a post stays in its agent.
        assign_radius: the greatest cosine distance at which a post joins an agent.
        outlier_threshold: the distance beyond which an agent gives a post up.
        fading_rate: the share of its weight that an agent loses at an exchange.
        min_weight: an agent lighter than this goes.
        init_agents, init_agent_cap: so many first agents are dealt so many posts each, at random.
        topics, keywords: how many topics a slot reports, and how many keywords a topic has.
        rank_by: "burst" for what is rising, or "size" for what is largest.
        seed: shuffles the first deal. Nothing else is random.
        paper_method: turn off all that the paper does not have.

    >>> Settings.of_preset("paper-facup", topics=5).window
    120.0
    """

    timeslot: float = 60.0
    comm_int: float | None = None
    window: float | None = None
    assign_radius: float | None = None
    outlier_threshold: float | None = None
    fading_rate: float | None = None
    min_weight: float = 0.05
    init_agents: int = 0
    init_agent_cap: int = 2
    topics: int = 10
    keywords: int = 8
    rank_by: str = "burst"
    seed: int = 0
    paper_method: bool = False

    def __post_init__(self) -> None:
        for name in ("timeslot", "comm_int", "window"):
            if (seconds := getattr(self, name)) is not None and seconds < 0.001:
                raise UserError(f"{name} must be a millisecond or longer.")
        for name in ("assign_radius", "outlier_threshold", "fading_rate"):
            if (share := getattr(self, name)) is not None and not 0 <= share <= 1:
                raise UserError(f"{name} must be from 0 to 1.")
        if min(self.topics, self.keywords, self.init_agent_cap) < 1:
            raise UserError("topics, keywords and init_agent_cap must be 1 or more.")
        if self.rank_by not in ("burst", "size"):
            raise UserError("rank_by must be burst or size.")

    @property
    def usual_lateness(self) -> float:
        """How long a slot waits for stragglers, in seconds."""
        return min(10, self.timeslot / 6)

    @property
    def ranks_the_window(self) -> bool:
        """Whether a slot reports the largest agents as they stand, as the paper does."""
        return self.paper_method and self.rank_by == "size"

    @property
    def text_settings(self) -> dict[str, Any]:
        """The paper neither stems nor keeps digits."""
        return {"stem": not self.paper_method, "numbers": not self.paper_method}

    @classmethod
    def of_preset(cls, name: str | None, **explicit: Any) -> Self:
        """A preset's values, or the defaults, with some of them replaced."""
        if name is None:
            return cls(**explicit)
        if name not in PRESETS:
            raise UserError(f"There is no preset {name}. Choose {' or '.join(PRESETS)}.")
        return cls(**{**PRESETS[name], "paper_method": True, **explicit})


def as_watches(given: Mapping[str, str | Iterable[str]] | None) -> tuple[tuple[str, str], ...]:
    """A list of alternatives is the same as one string with commas.

    >>> as_watches({"masks": ["mask", "face covering"], "5G": "5g"})
    (('masks', 'mask, face covering'), ('5G', '5g'))
    """
    return tuple(
        (name, words if isinstance(words, str) else ", ".join(words))
        for name, words in (given or {}).items()
    )


def microseconds(seconds: float) -> int:
    return round(seconds * SECOND)


def next_boundary(time: int, span: int) -> int:
    """The first multiple of `span` after `time`. Intervals align to the Unix epoch."""
    return (time // span + 1) * span

"""Where each platform keeps a post's id, text, time, author and link. See `Platform`."""

import orjson

from transforms.sources.platforms.platform import Platform
from transforms.sources.records.paths import Record

_POSTS = "app.bsky.feed.post"


def _x_texts(post: str, names: str) -> list[str]:
    """`text` comes last: it is cut at 140 or 280 characters wherever another is there."""
    return [post + name for name in names.split()]


def _x_reposted(reference: str, note: str) -> list[str]:
    texts = _x_texts(reference, f"{note} text")
    return [
        f"{{{reference}type={kind}}}{{{text}}}"
        for kind in ("retweeted", "reposted")
        for text in texts
    ]


def _x_web_texts(post: str) -> list[str]:
    return [f"{post}note_tweet.note_tweet_results.result.text", f"{post}legacy.full_text"]


def _jetstream(event: str, commit: str, marks: str, time: str, is_account: str) -> Platform:
    did, key = f"{{{event}did}}", f"{{{commit}rkey}}"
    return Platform(
        marks=[marks],
        skip={
            is_account: "account event",
            f"{commit}collection!={_POSTS}": "other activity",
            f"{commit}operation=delete": "delete notice",
            f"{commit}operation!=create": "edit",
        },
        inner=f"{commit}record.",
        id=[f"at://{did}/{_POSTS}/{key}"],
        text=[f"{commit}record.text"],
        time=[time],  # the record's `createdAt` is whatever its client claims
        author=[f"{event}did"],
        link=[f"https://bsky.app/profile/{did}/post/{key}"],
        lang=[f"{commit}record.langs.0"],
    )


def _bluesky_view(post: str) -> Platform:
    return Platform(
        marks=[f"{post}uri {post}cid {post}record.{name}" for name in ("text", "createdAt")],
        inner=post or "record.",
        id=[f"{post}uri"],
        text=[f"{post}record.text"],
        time=[f"{post}record.createdAt", f"{post}record.created_at", f"{post}indexedAt"],
        latest=[f"{post}indexedAt", f"{post}indexed_at"],
        author=[f"{post}author.handle", f"{post}author.did"],
        link=[f"{post}uri"],
        rewrites={"link": (rf"^at://([^/]+)/{_POSTS}/", r"https://bsky.app/profile/\1/post/")},
        lang=[f"{post}record.langs.0"],
    )


def _join_telegram_text(message: Record) -> None:
    """A formatted text is a list of strings, and of objects with a `text`."""
    if isinstance(parts := message.get("text"), list):
        texts = [part.get("text") if isinstance(part, dict) else part for part in parts]
        message["text"] = "".join([text for text in texts if isinstance(text, str)])


def _restore_abstract(work: Record) -> None:
    """OpenAlex gives each word of an abstract with the list of its places."""
    if index := work.get("abstract_inverted_index"):
        try:
            index = orjson.loads(index) if isinstance(index, str) else index
            words = {int(at): word for word, places in index.items() for at in places or ()}
            work["abstract"] = " ".join([words[at] for at in sorted(words)])
        except (AttributeError, TypeError, ValueError, OverflowError):
            work["abstract"] = [index]  # which is no text, so that the record is rejected


PLATFORMS = {
    "Bluesky Jetstream v1": _jetstream(
        "", "commit.", "did kind time_us", "time_us", "kind!=commit"
    ),
    "Bluesky Jetstream v2": _jetstream(
        "payload.", "payload.", "payload.$type payload.did", "payload.time", "payload.operation="
    ),
    "Jetstream v2, payloads alone": _jetstream("", "", "$type did seq", "time", "operation="),
    "Bluesky post view": _bluesky_view(""),
    "Bluesky feed item": _bluesky_view("post."),
    "Mastodon status": Platform(
        marks=["content spoiler_text", "content reblog.content", "content account.acct"],
        title=["reblog.spoiler_text", "spoiler_text"],
        title_in_format_1=True,
        text=["reblog.content", "content"],
        is_html=True,
        author=["account.acct"],
        link=["reblog.url", "url"],
        lang=["reblog.language", "language"],
    ),
    "Mastodon announcement": Platform(
        marks=["content all_day"], skip={"all_day!=": "announcement"}, time=["published_at"]
    ),
    "Mastodon archive": Platform(
        marks=["type actor published"],
        skip={"type!=Create": "other activity"},
        inner="object.",
        id=["object.id"],
        title=["object.summary"],
        text=["object.content"],
        is_html=True,
        time=["published"],
        author=["actor"],
        link=["object.url"],
    ),
    "X's web site": Platform(
        marks=["legacy.full_text"],
        inner="legacy.",
        id=["rest_id", "legacy.id_str"],
        text=_x_web_texts(""),
        original=[
            *_x_web_texts("legacy.retweeted_status_result.result."),
            *_x_web_texts("legacy.retweeted_status_result.result.tweet."),
        ],
        time=["legacy.created_at"],
        author=[
            *(f"core.user_results.result.{part}.screen_name" for part in ("core", "legacy")),
            *("user.screen_name", "legacy.user_id_str"),
        ],
        link=[f"https://x.com/i/status/{{{name}}}" for name in ("rest_id", "legacy.id_str")],
    ),
    "X's APIs and archive": Platform(
        marks=[
            *("id_str user.screen_name", "id_str full_text", "extended_tweet.full_text"),
            *("retweeted_status.text", "retweeted_status.full_text"),
            *("note_tweet.text", "referenced_tweets.0.type", "edit_history_tweet_ids.0"),
            *("note_post.text", "referenced_posts.0.type", "edit_history_post_ids.0"),
            "text author_id public_metrics.like_count",
        ],
        id=["id_str", "id"],
        text=_x_texts("", "note_tweet.text note_post.text extended_tweet.full_text full_text text"),
        original=[
            *_x_texts("retweeted_status.", "extended_tweet.full_text full_text text"),
            *_x_reposted("referenced_tweets.0.", "note_tweet.text"),
            *_x_reposted("referenced_posts.0.", "note_post.text"),
        ],
        author=["user.screen_name", "author.username", "username", "screen_name", "author_id"],
        link=[f"https://x.com/i/status/{{{name}}}" for name in ("id_str", "id")],
    ),
    "Reddit": Platform(
        marks=[f"subreddit created_utc {name}" for name in ("title", "selftext", "body")],
        title=["title"],
        text=["selftext", "body"],
        time=["created_utc"],
        author=["author"],
        link=["permalink", "full_link"],
        rewrites={"link": ("^/", "https://www.reddit.com/")},
    ),
    "Telegram Desktop": Platform(
        marks=["type date_unixtime", "type date from_id", "type date actor_id"],
        prepare=_join_telegram_text,
        skip={"type=service": "service message"},
        time=["date_unixtime", "date"],  # `date` is by the exporting computer's clock
        author=["from_id", "from"],
    ),
    "YouTube comment": Platform(
        marks=["snippet.textOriginal", "snippet.textDisplay"],
        inner="snippet.",
        text=["snippet.textOriginal", "snippet.textDisplay"],
        time=["snippet.publishedAt"],
        author=["snippet.authorDisplayName", "snippet.authorChannelId.value"],
        link=["https://www.youtube.com/watch?v={snippet.videoId}&lc={id}"],
    ),
    "TikTok or Douyin video": Platform(
        marks=["desc createTime", "desc create_time"],
        id=["id", "aweme_id"],
        text=["desc"],
        time=["createTime", "create_time"],
        author=["author"],
        link=["https://www.tiktok.com/@{author.uniqueId}/video/{id}", "share_url"],
    ),
    "TikTok comment": Platform(
        marks=["cid aweme_id"],
        id=["cid"],
        time=["create_time"],
        author=["user.unique_id", "user.uid"],
        link=["share_info.url"],
    ),
    "Threads": Platform(
        marks=["code taken_at text_post_app_info.direct_reply_count"],
        id=["code"],
        text=["caption.text"],
        time=["taken_at"],
        author=["user.username"],
        link=["https://www.threads.com/@{user.username}/post/{code}"],
    ),
    "Instagram": Platform(
        marks=["code taken_at", "shortcode taken_at_timestamp"],
        id=["code", "shortcode"],
        text=["caption.text", "edge_media_to_caption.edges.0.node.text"],
        time=["taken_at", "taken_at_timestamp"],
        author=["user.username", "owner.username", "owner.id"],
        link=[f"https://www.instagram.com/p/{{{name}}}/" for name in ("code", "shortcode")],
    ),
    "OpenAlex": Platform(
        marks=[
            "abstract_inverted_index",
            "id publication_date type",
            "id display_name authorships",
        ],
        prepare=_restore_abstract,
        title=["title", "display_name"],
        text=["abstract"],
        time=["publication_date"],
        author=["authorships.0.author.display_name"],
        link=["doi", "id"],
    ),
    "Web of Science, RIS and PubMed": Platform(
        marks=["TI AB", "TI UT", "TI PT", "TY TI", "TY T1", "PMID TI"],
        id=["UT", "PMID"],
        title=["TI", "T1"],
        text=["AB", "N2"],
        time=["PY", "DP", "Y1"],
        author=["AU", "A1"],
        link=["https://doi.org/{DI}", "https://doi.org/{DO}", "UR"],
    ),
}

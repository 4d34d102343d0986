"""`topictide export` as a function."""

from datetime import date

import pipelines.export
from topictide.calls import reworded
from topictide.results import locate
from topictide.tables import Location
from transforms.errors import UserError


def export(
    run: Location,
    output: Location,
    *,
    topic: int | None = None,
    match: str | None = None,
    table: str | None = None,
    key: str | None = None,
    since: str | date | None = None,
    until: str | date | None = None,
    overwrite: bool = False,
) -> int:
    """Write a table of a run to a .csv or .xlsx file that Excel opens rightly. Return its rows.

        topictide.export(result, "stories.xlsx")
        topictide.export("out/town", "fire.csv", match="mill fire")

    `run` is a result or a run's folder. The table is its stories, or else its topics. With a
    `topic`, or words to `match`, it is their posts or documents, with the kept columns. `table`
    names another dataset, such as "timeline". `key`, `since` and `until` narrow a stream's rows.
    """
    keywords: dict[str, object] = {"topic": topic, "match": match, "table": table, "key": key}
    keywords |= {"since": since, "until": until, "output": locate(output)}
    arguments = [f"--{name}={value}" for name, value in keywords.items() if value is not None]
    parser = pipelines.export.build_parser()
    try:
        options = parser.options([locate(run), *arguments, *["--overwrite"] * bool(overwrite)])
        return pipelines.export.run(options)
    except UserError as error:
        raise UserError(reworded(str(error), parser, [*keywords, "overwrite"])) from None

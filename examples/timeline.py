"""Print the top stories, each with its dates, its total and its posts in each half hour."""

from datetime import timedelta

from invented import posts

import topictide

result = topictide.stream(posts(), timeslot=timedelta(minutes=30))
timeline = result.timeline.to_pylist()
for story in result.stories[:6].to_pylist():
    counts = [row["posts"] for row in timeline if row["topic_id"] == story["topic_id"]]
    print(
        f"{story['began']:%H:%M} to {story['ended']:%H:%M}", story["size"], story["label"], counts
    )

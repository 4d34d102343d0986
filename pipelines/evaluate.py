"""Score a run against known topics, or against labels."""

import argparse
import json
import sys
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from pipelines.cli import terminal
from pipelines.cli.command import run_command
from pipelines.cli.options import Parser, whole_number
from transforms.errors import UserError
from transforms.feedback import log

_DEFAULT_KS = (1, 2, 5, 10)
_AGREEMENT_NAMES = {
    "nmi": "NMI",
    "ari": "ARI",
    "accuracy": "accuracy",
    "purity": "purity",
    "f": "F",
    "event_f1": "event F1",
    "clusters": "clusters",
    "classes": "classes",
    "unassigned": "unassigned",
}
_RECALL_NAMES = {
    "k": "k",
    "found": "found",
    "topic_recall": "topic recall",
    "keyword_precision": "keyword precision",
    "keyword_recall": "keyword recall",
    "keyword_f": "keyword F",
}


def build_parser() -> Parser:
    parser = Parser("evaluate", str(__doc__), "out/news --labels news.csv --label-field section")
    parser.add_argument("folder", metavar="DIR", help="the --output folder of a run")
    parser.add_argument("--json", action="store_true", help="print JSON instead of tables")
    parser.add_argument("--encoding", metavar="NAME", help="the files' encoding (default: utf-8)")

    add = parser.add_argument_group("against known topics").add_argument
    add("--truth", metavar="FILE", help="JSON Lines with a true topic a line")
    add(
        "--at",
        type=whole_number(1, 10**6),
        nargs="+",
        metavar="K",
        help="score each slot's top K topics (default: 1 2 5 10)",
    )
    add(
        "--keywords",
        type=whole_number(1, 10**6),
        metavar="N",
        help="use only each topic's first N words (default: all)",
    )

    add = parser.add_argument_group("against labels").add_argument
    add("--labels", metavar="FILE", help="ids and labels, in any format that a pipeline reads")
    add("--label-field", metavar="NAME", default="label", help="(default: label)")
    add("--id-field", metavar="NAME", help="(default: as in the run)")
    return parser


def run(options: argparse.Namespace) -> dict[str, Any]:
    """The scores, under "truth" and "labels"."""
    if not (options.truth or options.labels):
        raise UserError("There is nothing to score against. Give --truth FILE or --labels FILE.")
    from transforms.output.manifest import read_manifest

    manifest = read_manifest(options.folder)
    if manifest.status == "running":
        log.warning("This run has not finished. Only what it has written so far is scored.")
    scores: dict[str, Any] = {}
    if options.truth:
        scores["truth"] = _against_truth(options, manifest.settings)
    if options.labels:
        scores["labels"] = _against_labels(options, manifest.settings)
    return scores


def _against_truth(options: argparse.Namespace, settings: dict[str, Any]) -> list[dict[str, Any]]:
    from transforms.metrics.recall import read_found_topics, recall_at
    from transforms.metrics.truth import parse_truth
    from transforms.sources import read_records

    truth = parse_truth(read_records(options.truth, options.encoding), options.truth)
    topics = read_found_topics(options.folder, truth)
    kept = settings.get("topics") or max(options.at or _DEFAULT_KS)
    if max(options.at or [0]) > kept:
        log.warning(f"This run kept only its top {kept} topics. Run again with more --topics.")
    ks = options.at or [min(k, kept) for k in _DEFAULT_KS]
    return [asdict(recall_at(k, topics, truth, options.keywords)) for k in sorted(set(ks))]


def _against_labels(options: argparse.Namespace, settings: dict[str, Any]) -> dict[str, Any]:
    from transforms.metrics.agreement import agreement, event_f1
    from transforms.metrics.labels import pair_with_run, read_labels

    id_field = options.id_field or settings.get("id_field")
    labels = read_labels(options.labels, options.label_field, id_field, options.encoding)
    paired = pair_with_run(options.folder, labels)
    if paired.missing:
        log.warning(f"Left out {paired.missing:,} labelled ids that are not in the run.")
    if paired.ambiguous:
        log.warning(f"Left out {paired.ambiguous:,} ids that have several labels or texts.")
    scores = agreement(paired.rows["label"], paired.rows["topic_id"])
    events = event_f1(paired.rows["label"], paired.rows["topic_id"], paired.topics)
    return {
        **asdict(scores),
        "event_f1": events,
        "missing": paired.missing,
        "ambiguous": paired.ambiguous,
    }


def _score_and_print(options: argparse.Namespace) -> None:
    scores = run(options)
    if options.json:
        print(json.dumps(scores, indent=2))
        return
    if recalls := scores.get("truth"):
        _print_scores(f"True topics: {recalls[0]['true_topics']:,}", _RECALL_NAMES, recalls)
    if agreed := scores.get("labels"):
        _print_scores(f"Labelled rows: {agreed['rows']:,}", _AGREEMENT_NAMES, [agreed])


def _print_scores(title: str, names: dict[str, str], rows: list[dict[str, Any]]) -> None:
    terminal.print_table(title, list(names.values()), ([row[n] for n in names] for row in rows))


def main(arguments: Sequence[str] | None = None) -> int:
    return run_command(build_parser(), _score_and_print, arguments)


if __name__ == "__main__":
    sys.exit(main())

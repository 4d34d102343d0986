"""A model's folder: `model.json` and `arrays.npz`, with nothing pickled."""

import hashlib
import io
import json
import zipfile

import numpy as np
import pyarrow as pa

from transforms import files
from transforms.corpus.familiarity import Familiarity
from transforms.corpus.method import Method
from transforms.corpus.model import Model
from transforms.errors import UserError
from transforms.output.folder import MODEL
from transforms.text import TextOptions
from transforms.version import VERSION

MODEL_VERSION = 2
_HEADER, _ARRAYS = "model.json", "arrays.npz"
_DAMAGE = (LookupError, TypeError, ValueError, AttributeError, EOFError, zipfile.BadZipFile)


def save_model(folder: str, kind: str, model: Model) -> None:
    packed = io.BytesIO()
    np.savez(packed, allow_pickle=False, **model.arrays)
    arrays = packed.getvalue()
    header = {
        "format_version": MODEL_VERSION,
        "topictide": VERSION,
        "kind": kind,
        "arrays_sha256": hashlib.sha256(arrays).hexdigest(),
        "settings": model.settings,
        "text": model.text.as_json(),
        "metrics": model.metrics,
        "warnings": model.warnings,
        "details": model.details,
        "familiarity": model.familiarity and model.familiarity._asdict(),
        "terms": model.terms.to_pylist(),
    }
    files.write_atomically(files.join(folder, _ARRAYS), arrays)
    encoded = json.dumps(header, ensure_ascii=False, allow_nan=False).encode()
    files.write_atomically(files.join(folder, _HEADER), encoded)


def load_model(folder: str, method: Method) -> Model:
    """Read and check the model of a run, given the run's folder or its `model/`."""
    places = (files.join(folder, MODEL), folder)
    found = next((place for place in places if files.exists(files.join(place, _HEADER))), None)
    if found is None:
        raise UserError(
            f"{folder} holds no model. Give the --output folder of a finished {method.name} run."
        )
    try:
        model = _read(found, method.name)
        familiarity = model.familiarity
        if method.is_sound(model) and (not familiarity or familiarity.is_sound(len(model.terms))):
            topics, itemsets, subtopics = method.describe(model)
            # Arrow refuses a value of the wrong type now, and not after the documents are read.
            pa.Table.from_pylist(topics, method.topic_schema)
            pa.Table.from_pylist(itemsets, method.itemset_schema)
            pa.Table.from_pylist(list(subtopics), method.subtopic_schema)
            return model
    except (*_DAMAGE, FileNotFoundError, RecursionError, OverflowError):
        pass
    raise UserError(f"The model in {found} is damaged. Copy it again, or train a new one.")


def _read(folder: str, kind: str) -> Model:
    header = json.loads(files.read_bytes(files.join(folder, _HEADER)), parse_constant=int)
    if header["format_version"] > MODEL_VERSION:
        raise UserError(f"{folder} is from topictide {header['topictide']}. Upgrade to it.")
    if header["kind"] != kind:
        raise UserError(
            f"{folder} holds an {header['kind']} model, not an {kind} one. "
            f"Give it to topictide {header['kind']}."
        )
    packed = files.read_bytes(files.join(folder, _ARRAYS))
    if hashlib.sha256(packed).hexdigest() != header["arrays_sha256"]:
        raise ValueError("these are not the arrays that were saved")
    familiarity = header.get("familiarity")
    with np.load(io.BytesIO(packed), allow_pickle=False) as arrays:
        return Model(
            terms=pa.array(header["terms"], pa.string()),
            arrays=dict(arrays),
            settings=dict(header["settings"]),
            details=dict(header["details"]),
            metrics=dict(header["metrics"]),
            warnings=list(header["warnings"]),
            text=TextOptions.from_json(header["text"]),
            familiarity=None if familiarity is None else Familiarity(**familiarity),
        )

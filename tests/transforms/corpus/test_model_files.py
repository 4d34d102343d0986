import json
from dataclasses import replace

import numpy as np
import pytest

from tests.transforms.corpus.helper import staged, themed_rows
from transforms.corpus.model_files import load_model, save_model
from transforms.corpus.sample import draw_sample
from transforms.errors import UserError
from transforms.lda.method import Lda
from transforms.text import TextOptions

METHOD = Lda(topics=3, iterations=5)


@pytest.fixture
def model(tmp_path):
    sample = draw_sample(*staged(themed_rows(30), tmp_path / "s", 30), METHOD.sample_limits())
    text = TextOptions(language="en", stopwords=frozenset({"river"}))
    fitted = replace(METHOD.fit(sample), text=text)
    save_model(str(tmp_path / "model"), "lda", fitted)
    return fitted


@pytest.mark.parametrize("inner", ["", "model"])
def test_a_model_loads_from_the_run_or_from_its_own_folder(tmp_path, model, inner):
    loaded = load_model(str(tmp_path / inner), Lda())
    np.testing.assert_equal(loaded.arrays, model.arrays)
    assert replace(loaded, arrays={}) == replace(model, arrays={})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"kind": "mfw"}, "Give it to topictide mfw"),
        ({"format_version": 99}, "Upgrade"),
        ({"terms": ["river"]}, "damaged"),
        ({"terms": [1, 2]}, "damaged"),
        ({"settings": {"topics": 2, "alpha": 1, "beta": 1}}, "damaged"),
        ({"settings": {"topics": 3, "alpha": float("nan"), "beta": 1}}, "damaged"),
        ({"details": {"topics": [], "itemsets": []}}, "damaged"),
        ({"text": None}, "damaged"),
        ({"familiarity": {"documents": [1], "leeway": 1, "least": 1}}, "damaged"),
        ({"familiarity": {"least": 1}}, "damaged"),
    ],
)
def test_a_changed_header_is_refused(tmp_path, model, change, message):
    header = tmp_path / "model" / "model.json"
    header.write_text(json.dumps(json.loads(header.read_text()) | change))
    with pytest.raises(UserError, match=message):
        load_model(str(tmp_path), Lda())


@pytest.mark.parametrize("name", ["model.json", "arrays.npz"])
def test_a_cut_or_missing_file_is_refused(tmp_path, model, name):
    path = tmp_path / "model" / name
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(UserError, match="damaged"):
        load_model(str(tmp_path), Lda())
    path.unlink()
    with pytest.raises(UserError, match=r"damaged|holds no model"):
        load_model(str(tmp_path), Lda())

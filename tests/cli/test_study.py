import json
import shutil

import pytest
from click.testing import CliRunner

import bfsurface
from bfsurface.cli import program

KEYS = {"label", "model", "log_bf", "status", "question", "reported_log_bf", "agrees"}


def run(*words):
    return CliRunner().invoke(program, ["study", *map(str, words)], catch_exceptions=False).stdout


def test_every_term_as_a_table_as_json_and_as_a_file(data, tmp_path):
    words = ["zellner-siow", data / "trial.csv", "formula=score ~ arm*age + site", "scale=0.5", "title=Trial"]
    rows = json.loads(run(*words, "--json", "--out", tmp_path / "study.json"))["analyses"]
    alone = bfsurface.model("zellner-siow", data / "trial.csv", formula="score ~ arm*age + site", test="site")
    assert [row["label"] for row in rows] == ["arm", "age", "site", "arm:age"] and rows[0].keys() >= KEYS
    assert rows[2]["log_bf"] == pytest.approx(alone.log_bf(scale=0.5))
    assert json.loads(run(tmp_path / "study.json", "--json"))["analyses"] == rows
    text = run(run(*words, "--link").strip())
    assert text.startswith("Trial\n") and "For H₁: robust" in text and "We computed 4 Bayes factors" in text


def test_links_keep_their_order():
    found = json.loads(run("ttest?t=3&n1=20", "http://localhost/ttest?t=1&n1=20", "title=Why?", "--json"))
    assert found["title"] == "Why?"
    expected = [float(bfsurface.model("ttest", t=t, n1=20).log_bf()) for t in (3, 1)]
    assert [row["log_bf"] for row in found["analyses"]] == pytest.approx(expected)


def test_out_never_overwrites_an_input(data, tmp_path):
    table, saved = (shutil.copy(file, tmp_path) for file in (data / "trial.csv", data / "formats" / "study_v1.json"))
    for words in (["regression", table, "y=score", "x=age", "--out", table], [saved, "--out", saved]):
        with pytest.raises(bfsurface.InputError, match="is an input"):
            run(*words)

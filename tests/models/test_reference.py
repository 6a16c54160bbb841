"""Known right answers, from brute-force quadrature and importance sampling."""

import json
from functools import cache
from pathlib import Path

import pytest

import bfsurface

DATA = Path(__file__).parents[1] / "data"
CASES = [json.loads(line) for line in (DATA / "cases.jsonl").read_text().splitlines()]


@cache
def build(name, file, inputs):
    return bfsurface.model(name, file and DATA / file, **json.loads(inputs))


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['model']}: {case['note']}")
def test_reference_value(case):
    model = build(case["model"], case["data"], json.dumps(case["inputs"]))
    assert model.log_bf(**case["hyper"]) == pytest.approx(case["log_bf"], abs=case["tolerance"], rel=0)

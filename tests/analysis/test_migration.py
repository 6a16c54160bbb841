"""Links and files of format version 1 keep what they judged. The expected verdicts are those of release 0.1.0."""

import json
import re
from pathlib import Path

import pytest

import bfsurface
from bfsurface.analysis.opening import open_link

FORMATS = Path(__file__).parents[1] / "data" / "formats"
SAMPLES = json.loads((FORMATS / "verdicts-1.json").read_text())


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample["link"][1:].partition("?")[0])
def test_a_link_keeps_its_verdict_and_display(sample):
    verdict = bfsurface.load(sample["link"]).verdict()
    assert (verdict.status, verdict.holds) == (sample["status"], sample["holds"])
    for name in ("log_bf", "min_log_bf", "max_log_bf"):
        assert getattr(verdict, name) == pytest.approx(sample[name], abs=1e-5)
    assert (verdict.analysis.display.log_base, verdict.analysis.display.evidence) == ("e", "kass-raftery")


@pytest.mark.parametrize("sample", SAMPLES[:7:3])
def test_the_old_address_bar_and_a_link_written_anew_mean_the_same(sample):
    analysis = open_link(sample["link"])
    assert open_link(re.sub(r"format=1&check=\w+&", "", sample["link"])).request == analysis.request
    assert open_link(bfsurface.load(sample["link"]).link()).request == analysis.request


def test_a_saved_surface_is_judged_over_its_whole_grid(tmp_path):
    document = json.loads((FORMATS / "surface_v1.json").read_text(encoding="utf-8"))
    document["view"] = {"points": 5}
    (tmp_path / "old.json").write_text(json.dumps(document))
    verdict = bfsurface.load(tmp_path / "old.json").verdict()
    ends = {axis["name"]: (axis["grid"][0], axis["grid"][-1]) for axis in document["axes"]}
    assert verdict.plausible == ends | {each["name"]: (each["value"],) * 2 for each in document["fixed"]}
    assert (verdict.analysis.display.log_base, verdict.analysis.display.evidence) == ("e", "kass-raftery")

"""Links as they arrive: cut, punctuated or tracked, and to gallery files that have changed."""

import pytest

import bfsurface
from bfsurface.analysis import links
from bfsurface.storage.files import data_folder
from bfsurface.storage.stores import UPLOADS
from bfsurface.text.display import Display
from bfsurface.web.studies.computing import opened
from tests.web.test_replies import text, view

MODEL = bfsurface.model("ttest", t=3.2, n1=40)


@pytest.fixture
def entry():
    (folder := data_folder() / "gallery").mkdir(parents=True, exist_ok=True)
    yield folder / "linked.json"
    (folder / "linked.json").unlink(missing_ok=True)


def test_a_link_cut_near_its_question_mark_opens_nothing():
    surface = MODEL.surface(points=5)
    for link in (surface.link(""), bfsurface.study([surface]).link("")):
        for end in range(link.index("?") - 2, link.index("&check") + 12):
            assert view(link=link[1:end])["problem"]["text"] == links.CUT
    assert view(link=f"{link}).") == {"screen": "study"}


@pytest.mark.parametrize("link", ["gallery", "gallery/", "gallery?utm_source=x", "gallery?ref=mail", "gallery."])
def test_the_gallery_opens_whatever_follows_its_name(link):
    assert view(link=link) == {"screen": "gallery"}


def test_a_replaced_or_deleted_entry_is_seen_at_once(entry):
    MODEL.surface(points=9).save(entry)
    before = view(link="gallery?entry=linked")
    (row,) = bfsurface.study([before["link"]]).record.rows
    assert not opened(row).verdict.cautions
    assert "replaced" not in text(before, "outcome")
    (other := bfsurface.model("ttest", t=1.2, n1=40)).surface(points=9).save(entry)
    assert opened(row).verdict.cautions
    after = text(view(link=before["link"]), "outcome")
    assert Display().factor(other.log_bf()) in after
    assert "has been replaced" in after and "At the author's prior" not in after
    assert "replaced" not in text(view(link="gallery?entry=linked"), "outcome")
    entry.unlink()
    assert "no entry 'linked'" in view(link=before["link"])["problem"]["text"]


@pytest.mark.parametrize(
    ("model", "settings"),
    [
        (MODEL, {"vary": ["scale"], "points": 1001}),
        (bfsurface.model("ttest", t=3.2, n1=40, prior="student"), {"vary": ["scale", "location", "df"], "points": 9}),
    ],
)
def test_an_entry_with_more_than_the_page_draws_opens(entry, model, settings):
    (surface := model.surface(**settings)).save(entry)
    for reply in (view(link="gallery?entry=linked"), view(saved=UPLOADS.put(entry.read_bytes()))):
        assert Display().factor(model.log_bf()) in text(reply, "outcome")
        assert reply["figures"] and text(reply, "notice") == "[]"
    assert bfsurface.load(view(link="gallery?entry=linked")["link"]).verdict().plausible == surface.verdict().plausible

"""A manuscript is checked, and its text goes nowhere."""

import json
import urllib.error

import pytest
from waitress.adjustments import Adjustments

from bfsurface import manuscripts
from bfsurface.web import unspooled
from bfsurface.web.server import create_app
from tests.serving import fetch

SECRET = "zebrafinch"
TEXT = f"The {SECRET} sang more, t(38) = 2.41, p = .021. In a paired test of each {SECRET}, t(29) = 3.1, BF₁₀ = 9.3."


def test_nothing_of_it_is_written_or_logged(tmp_path, monkeypatch, caplog):
    for name in ("BFSURFACE_DATA", "BFSURFACE_CACHE"):
        monkeypatch.setenv(name, str(tmp_path / name))
    client = create_app().server.test_client()
    reply = client.post("/_manuscript/txt", data=TEXT.encode())
    overview = client.post("/_study/overview", json={"origin": "manuscript", "text": reply.json["text"]})
    assert "9.3 (reproduced)" in overview.text
    assert SECRET not in reply.text + overview.text

    def fail(raw, *_):
        raise ValueError(raw)

    monkeypatch.setattr(manuscripts, "check_file", fail)
    assert "fault in bfsurface" in client.post("/_manuscript/txt", data=TEXT.encode()).text
    assert "ValueError" in caplog.text
    assert SECRET not in caplog.text
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and SECRET.encode() in path.read_bytes()]


def parsed(path, size):
    parser = unspooled.Parser(Adjustments())
    parser.received(f"POST {path} HTTP/1.1\r\nContent-Length: {size}\r\n\r\n".encode())
    for _ in range(2):
        parser.received(bytes(size // 2))
    return parser


def test_waitress_spools_no_manuscript_and_holds_only_so_many(monkeypatch):
    monkeypatch.setattr(unspooled, "MOST_HELD", 3 * 10**6)
    upload, first, second = (
        parsed(path, 2 * 10**6) for path in ("/_upload", "/bf/_manuscript/pdf", "/_manuscript/pdf")
    )
    assert upload.body_rcv.getbuf().overflowed
    upload.close()
    assert not (first.body_rcv.getbuf().overflowed or first.error)
    assert second.error.code == 413


@pytest.mark.parametrize(("suffix", "advice"), [("doc", ".docx"), ("txt", "No test was recognised")])
def test_a_refusal_names_the_cause_and_not_the_text(address, suffix, advice):
    with pytest.raises(urllib.error.HTTPError) as refusal:
        fetch(f"{address}/_manuscript/{suffix}", SECRET.encode() * 100_000 if suffix == "doc" else SECRET.encode())
    text = json.load(refusal.value)["problem"]["text"]
    assert advice in text
    assert SECRET not in text


def test_pasting_answering_and_dropping(visitor, tmp_path):
    page = visitor.page
    visitor.open("study?show=manuscript")
    page.fill("#manuscript-text", TEXT)
    assert "9.3 (reproduced)" in visitor.click("Check the text").text("#study-table")
    assert "Open question" not in visitor.click("Two groups of 20").text("#study-table")
    visitor.click("Surface of t(38) = 2.41")
    assert page.evaluate("localStorage.length + sessionStorage.length") == 0
    remembered = page.evaluate("JSON.stringify([history.state, location.href])")

    # Dropped on an analysis, a manuscript must not be taken for its data.
    (tmp_path / f"{SECRET}.pdf").write_text(TEXT)
    assert "The PDF cannot be read" in visitor.upload(tmp_path / f"{SECRET}.pdf").text("#study-problem")
    (tmp_path / f"{SECRET}.txt").write_text(TEXT, encoding="utf-8")
    visitor.upload(tmp_path / f"{SECRET}.txt").click("Add to my study")
    remembered += page.evaluate("JSON.stringify([history.state, localStorage, sessionStorage, document.cookie])")
    assert "t(29) = 3.1" in remembered
    assert SECRET not in remembered + " ".join(visitor.requests)
    assert not [url for url in visitor.requests if "_upload" in url]

"""The Dockerfile's steps without Docker, and the guide's nginx configuration in front of several workers."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

import pytest

from tests.serving import Visitor, chromium, fetch, free_port, serving

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.deployment


def instructions():
    text = (ROOT / "Dockerfile").read_text().replace("\\\n", " ")
    return [tuple(line.split(None, 1)) for line in text.splitlines() if line.strip()]


@pytest.fixture
def image():
    """A folder that any user can enter. It stands for the image's root."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


def test_the_dockerfiles_steps_make_a_healthy_server(image):
    steps, app, volume = instructions(), image / "app", image / "data"
    venv.create(image / "python", with_pip=True)
    (image / "python" / "bin" / "useradd").symlink_to(shutil.which("true"))  # The test adds no user to this computer.
    app.mkdir()
    user = dict(steps)["USER"]
    assert int(user) != 0
    environment = dict(word.split("=") for word in shlex.split(dict(steps)["ENV"])) | {"BFSURFACE_DATA": str(volume)}
    environment |= {"PATH": f"{image}/python/bin:{os.environ['PATH']}", "NUMBA_CACHE_DIR": str(volume / "numba")}
    for name, text in steps:
        if name == "COPY":
            *sources, target = text.split()
            subprocess.run(["cp", "-r", *sources, app / target], cwd=ROOT, check=True)
        elif name == "RUN":
            text = text.replace("-o bfsurface /data", f"-o {user if os.geteuid() == 0 else os.geteuid()} {volume}")
            subprocess.run(text, shell=True, cwd=app, env=os.environ | environment, check=True)
    del environment["PORT"]
    # The one capability lets the user read this computer's Python wherever that is; it allows no writing.
    become = ["setpriv", "--reuid", user, "--regid", user, "--clear-groups"]
    become += ["--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]
    command = become * (os.geteuid() == 0) + json.loads(dict(steps)["CMD"])
    port = free_port()
    environment |= {"GUNICORN_CMD_ARGS": f"--bind 127.0.0.1:{port}", "BFSURFACE_CACHE": str(image / "not-writable")}
    with serving(command, port, app, **environment) as server, chromium() as browser:
        check = json.loads(dict(steps)["HEALTHCHECK"].split("CMD", 1)[1])
        subprocess.run(check, env=environment | {"PORT": str(port)}, check=True)
        visitor = Visitor(browser, server.address).open("heavy-tails").upload(ROOT / "tests" / "data" / "tails.csv")
        assert "BF₁₀ =" in visitor.click("Run").text("#outcome")
        assert visitor.text("#message") == ""
        assert next((volume / "uploaded").iterdir()).stat().st_uid != 0


def test_under_a_prefix_behind_nginx_with_several_workers(image, data):
    gunicorn = [sys.executable, "-m", "gunicorn", "app:server", "--workers", "3", "--bind", "127.0.0.1:PORT"]
    with serving(gunicorn, cwd=ROOT, prefix="/bf", DASH_URL_BASE_PATHNAME="/bf/") as upstream:
        location = re.search(r"```nginx\n(.*?)```", (ROOT / "docs" / "sharing.md").read_text(), re.DOTALL)[1]
        location = location.replace("http://127.0.0.1:8050", upstream.address.removesuffix("/bf"))
        folders = "".join(
            f"{kind}_temp_path {image}/{kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        port = free_port()
        site = f"access_log off; {folders} server {{ listen 127.0.0.1:{port}; {location} }}"
        (image / "nginx.conf").write_text(
            f"daemon off; pid {image}/pid; error_log stderr; events {{}} http {{ {site} }}"
        )
        header, *rows = (data / "slope.csv").read_text().splitlines()
        (image / "large.csv").write_text("\n".join([header, *rows * 125_000]))
        assert (image / "large.csv").stat().st_size > 50e6

        with serving(["nginx", "-c", image / "nginx.conf"], port, prefix="/bf") as proxy, chromium() as browser:
            assert fetch(proxy.address + "/").headers["X-Frame-Options"] == "DENY"
            author = Visitor(browser, proxy.address).open().source("Your file").upload(image / "large.csv")
            author.pick("data-table-y", "response").pick("data-table-x", "dose")
            author.click("Treat all rows as independent").type("prior-mu", 2)  # The file repeats its rows.
            assert "Used 3,750,000 of 3,750,000 rows" in author.text("#data-notes")
            link = author.click("Share").clipboard()
            assert link.startswith(proxy.address + "/view-regression?format=2&")
            reviewer = Visitor(browser, proxy.address).open(link)
            assert reviewer.text("#outcome b") == author.text("#outcome b")
            with reviewer.click("Export").page.expect_download():
                reviewer.page.click("#exports [data-format=pdf]")
            reviewer.click("Close").click("Gallery").page.locator("a.card").first.click()
            assert "BF₁₀" in reviewer.settle().text("#outcome")
            assert author.faults + reviewer.faults == []
            assert all(url.startswith((proxy.address, "data:", "blob:")) for url in author.requests + reviewer.requests)

"""A study as JSON: the content of its saved file, and of its link."""

import codecs
import dataclasses
import json
import re
from typing import Any

from bfsurface.errors import InputError
from bfsurface.studies.records import Study
from bfsurface.version import VERSION

FORMAT, FORMAT_VERSION = "bfsurface-study", 1
MOST_BYTES = 64 * 10**6
MOST_LISTS = 200_000  # Parsed, each takes many times its bytes. A row has about thirty.
_FORMAT_FIELD = re.compile(rb'"format"\s*:\s*"bfsurface-study"')


def write(study: Study) -> bytes:
    """One line for each row, without the fields that are empty."""
    head = {"format": FORMAT, "version": FORMAT_VERSION, "software": f"bfsurface {VERSION}"}
    fields = [
        f'"{name}": {_json(value)}' for name, value in (head | {"title": study.title, "note": study.note}).items()
    ]
    fields.append('"rows": [\n' + ",\n".join(map(_json, study.rows)) + "\n]")
    content = ("{\n" + ",\n".join(fields) + "\n}\n").encode(errors="replace")
    _check_size(content)
    return content


def _json(value: Any) -> str:
    def filled(record: Any) -> dict[str, Any]:
        values = ((field, getattr(record, field.name)) for field in dataclasses.fields(record))
        return {field.name: item for field, item in values if item != field.default}

    return json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=filled)


def _check_size(content: bytes) -> None:
    if len(content) > MOST_BYTES or content.count(b"[") + content.count(b"{") > MOST_LISTS:
        raise InputError(f"A study has at most {MOST_BYTES // 10**6} MB, and {MOST_LISTS:,} lists and records.")


def is_study(content: bytes) -> bool:
    """Whether a JSON file says that it is a study, rather than a saved surface."""
    return bool(_FORMAT_FIELD.search(content))


def read(content: bytes) -> Study:
    """The study in a saved file. Its requests are checked only when they are opened."""
    from bfsurface.studies.schema import validated  # The link of one analysis need not wait for pydantic.

    _check_size(content)
    return validated(content.removeprefix(codecs.BOM_UTF8), FORMAT_VERSION)

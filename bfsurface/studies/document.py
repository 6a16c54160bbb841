"""A study as JSON: the content of its saved file, and of its link."""

import codecs
import json
import re
from typing import Any, Literal

from pydantic import ValidationError

from bfsurface.errors import InputError, quoted
from bfsurface.models.saved.fields import Part
from bfsurface.studies.records import Study, StudyRow
from bfsurface.version import VERSION

FORMAT, FORMAT_VERSION = "bfsurface-study", 1
MOST_BYTES = 64 * 10**6
MOST_LISTS = 200_000  # Parsed, each takes many times its bytes. A row has about thirty.
_FORMAT_FIELD = re.compile(rb'"format"\s*:\s*"bfsurface-study"')


class StudyDocument(Part):
    """The fields of a saved study."""

    format: Literal["bfsurface-study"]
    version: Literal[1]
    software: str = ""
    title: str = ""
    note: str = ""
    rows: tuple[StudyRow, ...]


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
        fields = vars(record).items()
        return {name: item for name, item in fields if name == "label" or item not in (None, "", ())}

    return json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=filled)


def _check_size(content: bytes) -> None:
    if len(content) > MOST_BYTES or content.count(b"[") + content.count(b"{") > MOST_LISTS:
        raise InputError(f"A study has at most {MOST_BYTES // 10**6} MB, and {MOST_LISTS:,} lists and records.")


def is_study(content: bytes) -> bool:
    """Whether a JSON file says that it is a study, rather than a saved surface."""
    return bool(_FORMAT_FIELD.search(content))


def read(content: bytes) -> Study:
    """The study in a saved file. Its requests are checked only when they are opened."""
    _check_size(content)
    try:
        document = StudyDocument.model_validate_json(content.removeprefix(codecs.BOM_UTF8))
    except ValidationError as error:
        raise InputError(_fault(error)) from None
    return Study(document.rows, document.title, document.note)


def _fault(error: ValidationError) -> str:
    faults = {fault["loc"]: fault for fault in error.errors(include_url=False)}
    if ("format",) in faults:
        return "This is not a saved study."
    version = faults[("version",)]["input"] if ("version",) in faults else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        return f"This study has format version {quoted(version)}, which only a newer bfsurface can open."
    where, fault = next(iter(faults.items()))
    place = f" at {quoted('.'.join(map(str, where)))}" if where else ""
    return f"This study is damaged{place}: {fault['msg'].removeprefix('Value error, ').rstrip('.')}."

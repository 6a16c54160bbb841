"""python -m benchmarks [NAME]... prints tables of figures, and rewrites their sections of docs/benchmarks.md."""

import compileall
import importlib
import pkgutil
import re
import sys

from benchmarks.harness import ROOT, duration, output

PAGE = ROOT / "docs" / "benchmarks.md"
MARK = "<!-- The tables below are written by python -m benchmarks. -->\n"
SHARED = ("__main__", "cases", "harness")
ALL = [found.name for found in pkgutil.iter_modules([ROOT / "benchmarks"]) if found.name not in SHARED]


def table(name):
    module = importlib.import_module(f"benchmarks.{name}")
    found = list(module.run())
    more = list(dict.fromkeys(heading for row in found for heading in row.more))
    rows = [["Job", "bfsurface", "Peer", "Its time", "Ratio", *more, "Note"]]
    for row in found:
        ratio = f"{float(f'{row.theirs / row.ours:.3g}'):,g}×" if row.ours and row.theirs else ""
        rows.append([row.job, duration(row.ours), row.peer, duration(row.theirs), ratio])
        rows[-1] += [*(row.more.get(heading, "") for heading in more), row.note]
    columns = [[cells[0], "---", *cells[1:]] for cells in zip(*rows, strict=True) if any(cells[1:])]
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in zip(*columns, strict=True)]
    return "\n".join([f"## {name}", "", " ".join(module.__doc__.split()), "", *lines, ""])


def record(name, section):
    introduction, tables = PAGE.read_text().split(MARK)
    sections = {text.split()[1]: text.strip() for text in re.split(r"(?m)^(?=## )", tables)[1:]}
    sections[name] = section.strip()
    PAGE.write_text(introduction + MARK + "".join(f"\n{sections[each]}\n" for each in ALL if each in sections))


compileall.compile_dir(ROOT / "bfsurface", quiet=1)  # as pip does, and as every peer is
names = sys.argv[1:] or ALL
if len(names) == 1:
    print(section := table(names[0]))
    record(names[0], section)
else:
    for name in names:  # Each in a process of its own, so that none inherits another's imports or memory.
        print(output(sys.executable, "-m", "benchmarks", name), flush=True)

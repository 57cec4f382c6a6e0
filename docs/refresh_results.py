"""Copies the verdicts and main figures of `sensorimotor reproduce --out DIR` into the docs."""

import re
import shutil
import sys
from pathlib import Path

run, docs = Path(sys.argv[1]), Path(__file__).parent
page = (docs / "results.md").read_text("utf-8")
for name in re.findall(r"images/(\w+\.png)", page):
    shutil.copy(run / "figures" / name, docs / "images" / name)
prose, heading, _ = page.partition("## Verdicts\n\n")
verdicts = (run / "verdicts.md").read_text("utf-8")
(docs / "results.md").write_text(prose + heading + verdicts, "utf-8")

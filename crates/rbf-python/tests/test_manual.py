"""The Python in the manual runs, page by page, in a folder with `train.csv` and `test.csv`."""

import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from conftest import simulated

PACKAGE = Path(__file__).resolve().parents[1]
PAGES = [PACKAGE / "README.md", PACKAGE.parents[1] / "README.md", *PACKAGE.parents[1].glob("docs/*.md")]
PROGRAMS = {
    page: re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL) for page in PAGES
}


@pytest.mark.parametrize("page", [page for page in PAGES if PROGRAMS[page]], ids=lambda page: page.name)
def test_page(page):
    for name, seed in [("train.csv", 0), ("test.csv", 1)]:
        X, y = simulated(400, seed)
        pd.DataFrame(X, columns=["x1", "x2"]).assign(y=y).to_csv(name, index=False)
    Path("page.py").write_text("\n".join(PROGRAMS[page]), encoding="utf-8")
    subprocess.run([sys.executable, "page.py"], check=True)

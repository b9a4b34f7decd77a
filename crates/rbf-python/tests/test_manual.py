"""The Python in the manual runs, page by page, in a copy of `docs/examples`."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

PACKAGE = Path(__file__).resolve().parents[1]
PAGES = [PACKAGE / "README.md", PACKAGE.parents[1] / "README.md", *PACKAGE.parents[1].glob("docs/*.md")]
PROGRAMS = {
    page: re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL) for page in PAGES
}


@pytest.mark.parametrize("page", [page for page in PAGES if PROGRAMS[page]], ids=lambda page: page.name)
def test_page(page):
    shutil.copytree(PACKAGE.parents[1] / "docs/examples", ".", dirs_exist_ok=True)
    Path("page.py").write_text("\n".join(PROGRAMS[page]), encoding="utf-8")
    subprocess.run([sys.executable, "page.py"], check=True)

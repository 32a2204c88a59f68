import re
from pathlib import Path

import pytest

from clarinet.backend import registry
from tests import targets

ROOT = Path(__file__).parent.parent
PAGES = {page.name: page for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}


@pytest.mark.parametrize("name", [name for name, page in PAGES.items() if "```python" in page.read_text()])
def test_the_examples_run(name, tmp_path, monkeypatch):
    """A page's examples are one script. It runs on NumPy, which is quicker, unless it is about devices."""
    script = "\n".join(re.findall(r"```python\n(.*?)```", PAGES[name].read_text(), re.DOTALL))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(registry, "_FACTORIES", dict(registry._FACTORIES))  # A page may register a backend.
    with targets.use("opencl" if re.search("opencl|device|Kernel|Profile|backend", script) else "numpy"):
        exec(compile(script, name, "exec"), {"__name__": "__main__"})


@pytest.mark.parametrize("name", PAGES)
def test_the_links_lead_somewhere(name):
    prose = re.sub(r"```.*?```|`.*?`", "", PAGES[name].read_text(), flags=re.DOTALL)
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = PAGES[name].parent / (file or name)
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]

import contextlib
import io
import re
import subprocess
import warnings

from helpers import ROOT


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    subprocess.run(["sh", ROOT / "tools/extract-examples.sh", ROOT, tmp_path], check=True)
    assert list(tmp_path.glob("tensors/*.py"))
    warnings.simplefilter("error")
    for page in tmp_path.iterdir():
        monkeypatch.chdir(page)
        variables = {}
        for block in sorted(page.glob("*.py")):
            with contextlib.redirect_stdout(io.StringIO()) as printed:
                exec(compile(block.read_text(), block, "exec"), variables)
            if (shown := block.with_suffix(".out")).exists():
                assert printed.getvalue() == shown.read_text(), block


def test_the_tutorial_is_short():
    tutorial = re.search(r"## Tutorial.*?```python\n(.*?)```", (ROOT / "docs/tensors.md").read_text(), re.DOTALL)[1]
    assert len(tutorial.splitlines()) < 30

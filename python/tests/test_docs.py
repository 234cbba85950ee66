"""The examples of the README and the manual run, and say what they show."""

import doctest
import os
import re
from pathlib import Path

import pytest

import allotment

CHECKOUT = Path(os.environ.get("ALLOTMENT_CHECKOUT", Path(__file__).parents[2]))


def test_the_pages(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = "".join((CHECKOUT / page).read_text() for page in ["README.md", "docs/python.md"])
    blocks = re.findall(r"^```python\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    assert blocks
    exec("\n".join(blocks), {})  # noqa: S102


@pytest.mark.parametrize("module", [allotment, allotment._model])
def test_a_docstring(module):
    failed, tried = doctest.testmod(module)
    assert (failed, tried > 0) == (0, True)

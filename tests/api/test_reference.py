"""docs/reference/python.md against the code."""

import doctest
import inspect
import re
from pathlib import Path

import pytest

import stream_dedup
from stream_dedup import Config, Deduplicator, Feature, StateInfo, Verdict

PAGE = Path(__file__).parents[2] / "docs" / "reference" / "python.md"


def test_the_examples_give_what_the_page_shows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    failed, tried = doctest.testfile(str(PAGE), module_relative=False, encoding="utf-8")
    assert tried
    assert not failed


def test_every_public_name_is_on_the_page():
    names = {name for name in [*stream_dedup.__all__, *dir(Deduplicator)] if name[0] != "_"}
    for kind in (Config, Feature, StateInfo, Verdict):
        names.update(kind.__struct_fields__)
    code = " ".join(re.findall(r"`([^`\n]+)`", PAGE.read_text()))
    assert names - set(re.findall(r"\w+", code)) == set()


@pytest.mark.parametrize("name", [name for name in dir(Deduplicator) if name[0] != "_"])
def test_each_method_has_the_signature_on_the_page(name):
    signature = inspect.signature(getattr(Deduplicator, name))
    bare = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
    assert f"`{name}{inspect.Signature(bare[1:])}`" in PAGE.read_text()


def test_the_package_has_what_it_exports_and_no_more():
    assert all(getattr(stream_dedup, name) for name in stream_dedup.__all__)
    assert not hasattr(stream_dedup, "Engine")

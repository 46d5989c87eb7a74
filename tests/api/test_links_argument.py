"""The `links` argument, on its way to the engine."""

from uuid import UUID

import numpy as np
import pytest

from stream_dedup import Config, Deduplicator, InputError, SettingsError
from stream_dedup.engine.engine import Engine

A, B = "https://example.org/a", "https://example.org/b"


@pytest.fixture
def dedup():
    with Deduplicator() as made:
        yield made


@pytest.fixture
def seen(monkeypatch):
    """The links of each batch that the engine gets."""
    links, prepare = [], Engine.prepare

    def noting(engine, batch):
        links.append(batch.links)
        return prepare(engine, batch)

    monkeypatch.setattr(Engine, "prepare", noting)
    return links


def test_links_are_spelled_as_tag_spells_them(dedup, seen):
    dedup.check("x", links=[A, 7.0, np.int64(8), b"key", None, "", float("nan"), UUID(int=1)])
    dedup.query("x", links=B)
    dedup.check_many(["x", "y", "z"], links=iter([np.array([A, B]), float("nan"), {7}]))
    assert seen == [[(A, "7", "8", "key", str(UUID(int=1)))], [(B,)], [(A, B), (), ("7",)]]


def test_a_batch_without_links_has_none(dedup, seen):
    dedup.check("x")
    dedup.check("x", links=[])
    dedup.check_many(["x"] * 4097, links=[None] * 4096 + [[A]])
    assert seen == [None, None, None, [(A,)]]


@pytest.mark.parametrize(
    ("links", "cause"),
    [
        ([[A]], "there are 2 texts but 1 links"),
        (A, "links must be a list, with an item for each text"),
        ([[A], {"url": B}], r"links\[1\]: a link must be a str or a number, not dict"),
        ([[[A]], []], r"links\[0\]: .* not list"),
        ([[], [True]], r"links\[1\]: .* not bool"),
    ],
)
def test_bad_links_name_their_place_and_nothing_is_stored(dedup, links, cause):
    with pytest.raises(InputError, match=cause):
        dedup.check_many(["one", "two"], links=links)
    assert dedup.info().messages == 0


def test_links_that_would_go_unread_are_refused():
    with Deduplicator(Config(features=[{"field": "a"}])) as dedup:
        for method in dedup.check, dedup.query:
            with pytest.raises(SettingsError, match=r"links cannot be used: .*of the kind set"):
                method(None, links=[A])
        assert dedup.check(None).reason == "empty"

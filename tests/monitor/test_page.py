import time
from dataclasses import replace

import numpy as np
import pytest

from stream_dedup.engine.groups.summaries import Member, Summary
from stream_dedup.engine.verdict import Reason
from tests.monitor.browser import MARKUP, browser_or_skip, find, scrolls_sideways, texts, visit
from tests.monitor.commands import get
from tests.monitor.reports import changed, monitor, port_of, report, status

browser = pytest.fixture(scope="module")(browser_or_skip)


def test_the_page_shows_figures_leaders_and_marked_differences_from_its_own_files(browser):
    with monitor(http="0", show_text=True) as watching:
        watching.update(status("active"))
        time.sleep(1)  # a rate takes two samples
        watching.batch_done(report(*((f"u{n}", "Other") for n in range(15))))
        visit(
            browser,
            watching,
            ("1", "🌉 The bridge is closed until Monday"),
            ("2", "大桥周一关闭"),
            ("3", "大桥周五关闭", "2"),
            ("4", "RT @x: 🌉 the BRIDGE is shut until Monday", "1"),
            ("5", "🌉 The bridge is closed until Monday", "1"),
        )
        assert texts(browser, "#share strong, #lag strong, #index strong") == ["15%", "1,234", "56"]
        assert texts(browser, "#leaders .label") == ["original 12 ×", "original 21 ×"]
        assert texts(browser, "#recent del") == ["closed", "一"]
        assert texts(browser, "#recent ins") == ["shut", "五"]
        assert "RT @x: 🌉 the BRIDGE is shut until Monday" in texts(browser, "#recent p")
        assert len(texts(browser, "svg path.line")) == 4
        loaded = browser.execute_script("return performance.getEntriesByType('resource')")
        assert {each["name"].partition("page/")[0] for each in loaded} == {watching.server.url}
        assert browser.get_log("browser") == []


def test_a_changed_message_stands_beside_its_original_with_the_differing_words_marked(browser):
    with monitor(http="0", show_text=True) as watching:
        watching.batch_done(
            changed(("1", f"Water is safe {MARKUP}"), (MARKUP, f"Water is not safe {MARKUP}", "1"))
        )
        visit(browser, watching)
        assert texts(browser, "#changed .label") == ["original 1", f"unique {MARKUP}changed"]
        assert texts(browser, "#changed p")[1] == f"Water is not safe {MARKUP}"
        assert texts(browser, "#changed del, #changed ins") == ["not"]
        assert texts(browser, "#recent li, img, body script") == []
        assert browser.get_log("browser") == []


def test_a_number_that_changes_at_the_end_of_a_long_post_is_marked(browser):
    post = "The bridge is closed while engineers inspect it. " * 15 + "The toll is 12"
    with monitor(http="0", show_text=True) as watching:
        watching.batch_done(changed(("1", post), ("2", post.replace("12", "13"), "1")))
        visit(browser, watching)
        assert texts(browser, "#changed del, #changed ins") == ["12", "13"]


def test_one_id_in_two_scopes_has_two_rows_each_with_its_scope_time_and_text(browser):
    posts = ("1", "North"), ("1", "South"), ("2", "north", "1"), *[("3", "south", "1")] * 2
    scopes, times_ms = [b"n", b"s", b"n", b"s", b"s"], np.arange(5) * 1000
    with monitor(http="0", show_text=True) as watching:
        watching.batch_done(report(*posts, scopes=scopes, times_ms=times_ms))
        visit(browser, watching)
        assert texts(browser, "#leaders b, #leaders p") == ["2 ×", "South", "1 ×", "North"]
        facts = ["1970-01-01 00:00:04 UTC · in s", "1970-01-01 00:00:02 UTC · in n"]
        assert texts(browser, "#leaders .facts") == texts(browser, "#recent .facts")[::2] == facts
        assert texts(browser, "#recent li:last-child p") == ["North", "north"]


def test_the_most_reposted_show_their_authors_where_they_are_counted(browser):
    with monitor(http="0") as watching:
        summary = Summary("1", "1", b"", 2000, 1234, None, None)
        watching.batch_done(replace(report(("1", "a"), ("2", "a", "1")), summaries=[summary]))
        visit(browser, watching)
        assert texts(browser, "#leaders b") == ["1 × · 1,234 authors in all"]


def told(*messages, members, size, scope=b"", ended=()):
    """All are in the story of the member that is listed last."""
    made, id = report(*messages), members[-1][0]
    made.verdicts.stories = [id] * len(messages)
    listed = [Member(id, author.encode()) for id, author in members]
    made.batch.scopes = [scope] * len(messages)
    summary = Summary(id, id, scope, 0, size, None, None, size, listed)
    return replace(made, summaries=[summary], ended=ended)


def test_top_stories_show_their_leads_sizes_sources_and_growth(browser):
    with monitor(http="0", show_text=True) as watching:
        watching.batch_done(told(("x", "gone"), ("y", "gone"), members=[("x", "a")], size=2))
        watching.batch_done(told(("c", "Old"), members=[("c", "a")], size=900, ended=["x"]))
        posts = ("a", "First"), ("b", "Second"), (MARKUP, f"Wire {MARKUP}", "a")
        members = [(MARKUP, MARKUP), ("b", ""), ("a", "blog")]
        watching.batch_done(told(*posts, members=members, size=3, scope=b"uk"))
        visit(browser, watching, width=390)
        labels = ["story a3 messages", f"led by {MARKUP}", "story c900 messages"]
        assert texts(browser, "#stories .label") == labels
        first = ["First", f"From {MARKUP}, blog and 1 more"]
        # The lead is a copy, whose text the index does not have.
        assert texts(browser, "#stories p") == [*first, "Old", "From a and 899 more"]
        assert texts(browser, "#stories .facts") == ["in uk"]
        assert texts(browser, ".growth") == ["+3 in the last minute", "+1 in the last minute"]
        assert texts(browser, "img, body script") == []
        assert not scrolls_sideways(browser)
        assert browser.get_log("browser") == []


def test_stories_have_no_text_without_show_text_and_no_place_without_stories(browser):
    with monitor(http="0") as watching:
        visit(browser, watching, ("1", "a"))
        assert not find(browser, "#top-stories").is_displayed()
    with monitor(http="0") as watching:
        watching.batch_done(told(("a", "secret"), ("b", "secret"), members=[("a", "")], size=2))
        visit(browser, watching)
        assert texts(browser, "#stories .label") == ["story a2 messages"]
        assert "secret" not in get(port_of(watching), "/page/data").text


def test_markup_in_texts_ids_and_topics_stays_text(browser):
    with monitor(MARKUP, http="0", show_text=True) as watching:
        visit(browser, watching, (MARKUP, MARKUP), (MARKUP + "2", f"{MARKUP} <b>", MARKUP))
        assert texts(browser, "#recent p") == [MARKUP, f"{MARKUP} <b>"]
        assert texts(browser, "#title, #leaders bdi, #leaders p") == [MARKUP] * 3
        assert texts(browser, "img, body script, li p b") == []
        assert browser.title == "stream-dedup"
        assert browser.get_log("browser") == []


def test_without_text_the_page_shows_ids(browser):
    with monitor(http="0") as watching:
        watching.batch_done(changed(("3", "private 5"), ("4", "private 6", "3")))
        visit(browser, watching, ("1", "private"), ("2", "private", "1"))
        shown = browser.find_element("tag name", "body").text
        assert "duplicate 2" in shown
        assert "unique 4" in shown
        assert "--show-text" in shown
        assert "private" not in browser.page_source


def test_a_copy_of_a_known_row_names_the_row_and_never_reads_as_a_full_match_if_it_is_none(browser):
    with monitor(http="0", show_text=True) as watching:
        made = report(("1", "Hello"), ("2", "Buy now", "1"))
        made.verdicts.reasons[1], made.verdicts.similarities[0] = Reason.KNOWN, 0.9987
        watching.batch_done(made)
        visit(browser, watching)
        assert texts(browser, "#recent .label") == ["known row 1", "duplicate 2known 0.99"]
        assert texts(browser, "#leaders .id") == ["known row 1"]
        assert "Hello" not in browser.page_source


def test_the_legend_explains_every_reason_the_similarity_and_the_marks(browser):
    with monitor(http="0") as watching:
        visit(browser, watching)
        for kind in "duplicate", "unique":
            reasons = {reason.name.lower() for reason in Reason if reason.status == kind}
            assert set(texts(browser, f"#{kind}-reasons dt")) == reasons
        assert all(texts(browser, "#legend dd"))
        find(browser, "#legend summary").click()
        shown = find(browser, "#legend").text
        assert all(word in shown for word in ("Similarity", "Red", "Green"))

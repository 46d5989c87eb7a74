"""The user's masks, the preset logs and the count of words, through the library."""

import subprocess
import sys

import pytest

from stream_dedup import Config, Deduplicator, Feature, SettingsError
from stream_dedup.sketch.masks.logs import template
from stream_dedup.sketch.masks.patterns import Patterns
from tests.files.helpers import PATIENCE, PROCESS, STORM


def reasons(texts, links=None, **settings):
    with Deduplicator(Config(**settings)) as dedup:
        return [verdict.reason for verdict in dedup.check_many(texts, links=links)]


@pytest.mark.parametrize(
    ("patterns", "text", "rest"),
    [
        ([r"\[[^]]*\]"], "for [Ada]and [Grace]", "for  and  "),
        ([r"\d*"], "né 12é", "né  é"),
        ([r"(?i)^fwd:", r"^\s+re:"], "FWD: re: x fwd:", "  x fwd:"),
        ([r"\pL{3}"], "мир 大桥关 \ud800", "    ?"),
        ([r"\d"], "1" * 16_000, " " * 16_000),
    ],
    ids=range(5),
)
def test_each_match_becomes_a_space(patterns, text, rest):
    assert Patterns(patterns)(text) == rest


def test_a_mask_applies_to_texts_and_text_features_but_not_to_links_from_fields():
    orders = ["order 1234 for Ada failed", "order 99 for Ada failed"]
    assert reasons(orders, mask=r"\d+") == ["new", "exact"]
    assert reasons(orders, links=["photo-1", "photo-2"], mask=r"\d+") == ["new", "changed"]
    rows = [{"title": each} for each in orders]
    assert reasons(rows, mask=[r"\d+"], features=[Feature("title")]) == ["new", "exact"]
    assert reasons(["123", "123"], mask=r"\d+") == ["empty", "empty"]


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("ab[cd", "missing ] in '[cd', at character 3"),
        ("user (?=x)", "in '(?=', at character 6"),
        (r"(a)\1", r"in '\1', at character 4"),
    ],
    ids=range(3),
)
def test_a_bad_pattern_is_refused_with_its_place(pattern, cause):
    with pytest.raises(SettingsError) as refusal:
        Config(mask=["fine", pattern])
    assert cause in str(refusal.value)


def test_masks_are_part_of_the_recipe(tmp_path):
    with Deduplicator(Config(mask=r"\d+", store="hashes"), tmp_path) as dedup:
        dedup.check("an original")
    with pytest.raises(SettingsError, match="masks is"):
        Deduplicator(Config(), tmp_path)


def test_patterns_and_lines_that_would_take_a_backtracking_search_for_ever_end():
    program = """if True:
        from stream_dedup.sketch.masks.logs import template
        from stream_dedup.sketch.masks.patterns import Patterns
        Patterns(["(a+)+b", "a*b|a"])("a" * 400_000)
        for unit in "a a. / a/ a: a@ a- a1_ . a+ aB a@a. 1-a".split():
            template(unit * 30_000)
    """
    subprocess.run([sys.executable, "-c", program], check=True, timeout=PATIENCE, **PROCESS)


@pytest.mark.parametrize(
    ("form", "first", "second"),
    [
        ("{} job finished", "Mon Mar  3 09:00:01 2031", "Tue Apr 15 23:10:44 2031"),
        ("{} job finished", "2031-03-01T10:00:01.113Z", "2031-04-11T00:00:09+02:00"),
        ("request {} timed out", "7f3a9c21-44be-4d10", "deadbeef"),
        ("no route to {}", "192.0.2.14:80", "fe80::a:b:c"),
        ("no route to {}", "mail.example.com", "www.example.co.uk"),
        ("lease for {} ended", "aa:bb:cc:dd:ee:ff", "00:1b:44:11:3a:b7"),
        ("cannot open {}", "/var/log/app.log", r"C:\Users\ada\notes.txt"),
        ("cannot open {}", "src/main.py", "https://example.org/a?b=c"),
        ("mail to {} bounced", "ada@example.org", "grace.h@example.net"),
        ("sent {} in total", "403 bytes", "1.2 MB"),
        ("deleting {} now", "blk_-1", "blk_2 blk_3, blk_4"),
        ("no route to {}", "fe80::abcd", "API.EXAMPLE.COM"),
        ("pod {} evicted", "fluentd-xkqzp", "shop-7d9f8b6c5d-2bvwq"),
        ("charge for {} failed", "cus_Nf3Kab", "cus_x81Qm"),
        ("took {}", "12µs", "3 milliseconds"),
        ("{} /health 200", "10:00:01 10.0.0.1", "23:59:59 10.0.0.77"),
        (r'{{"log":"cannot open {}\n"}}', r"C:\\temp\\new", "/tmp/a"),
        ("用户{}登录失败", "12", "34567"),
    ],
)
def test_log_lines_that_differ_in_a_variable_are_copies(form, first, second):
    assert reasons([form.format(first), form.format(second)], preset="logs") == ["new", "exact"]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (f"{STORM} 1 started", f"{STORM} 1 stopped"),
        ("node 3 is ready", "node 3 is not ready"),
        ("job 1: com.shop.s3.UploadFailed", "job 1: com.shop.s3.AccessDenied"),
        ("code=oauth2_token_expired", "code=oauth2_token_revoked"),
        ("got S3UploadFailed", "got S3DeleteFailed"),
        ("retry=3 ok=true", "retry=3 ok=false"),
        ("load 5 > limit 4", "load 3 < limit 4"),
        ("read/write error on 1", "read/seek error on 1"),
        ("this may block", "this block"),
        ("用户12登录失败", "用户12登录成功"),
        (r'{"log":"database is up\r\n"}', r'{"log":"database is down\r\n"}'),
        (r"Traceback\n\tKeyError", r"Traceback\n\tValueError"),
        (r"got \u0434\u0430", r"got \u043d\u043e"),
        ("check \x1b[32mPASSED\x1b[0m", "check \x1b[31mFAILED\x1b[0m"),
        (r"check \u001b[32mPASSED", r"check \u001b[31mFAILED"),
        ("evt=oauth2-login-ok", "evt=oauth2-login-failed"),
        ("k8s.pod.started", "k8s.pod.killed"),
        ("saw node_17_added", "saw node_17_dead"),
        ("x|https://a.example/x|OK", "x|https://a.example/x|ERROR"),
        ("/dev/sda1:PASSED smart", "/dev/sda1:FAILED smart"),
        ("event=user.login.ok", "event=user.logout.ok"),
        ("failed postgresql@main.service", "failed openvpn@client.service"),
        ("assert x >= y", "assert x <= y"),
        ("1 up 2 up 3 down 4 up 5 up 6 up", "1 up 2 up 3 up 4 down 5 up 6 up"),
        ("ORA-00600", "/etc/hosts"),
    ],
)
def test_log_lines_that_differ_in_a_word_are_not(first, second):
    assert template(first) != template(second)
    assert reasons([first, second], preset="logs") == ["new", "new"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Yes!", 1),
        ("don't re-use 1,200", 3),
        ("RT @news: so true https://t.co/x 😂 #wow", 3),
        ('{"level":"error"},at=10:30', 4),
        ("t.co/abc a &amp; b", 2),
        ("大桥周一关闭", 3),
        ("ありがとう ok", 3),
        ("पुल बंद है", 3),
    ],
)
def test_a_text_with_fewer_words_than_the_least_is_exempt(text, words):
    assert reasons([text, text], min_words=words) == ["new", "exact"]
    assert reasons([text, text, ""], min_words=words + 1) == ["exempt", "exempt", "empty"]


def test_the_words_of_a_page_are_those_that_it_shows():
    assert reasons(['<p class="a b c">yes</p>'], preset="html", min_words=2) == ["exempt"]

"""What the presets logs and alerts mask, and what they keep."""

import random

import pytest

from stream_dedup import Config, Deduplicator
from stream_dedup.sketch.masks.logs import templates
from stream_dedup.sketch.reference.log_templates import MOST_TOKENS, template
from tests.files.helpers import STORM
from tests.sketch.texts import LOG_PAIRS, awkward_line


def mistakes(preset, pairs):
    """Each pair has its second line's verdict, as a letter, and a scope of its own."""
    lines, scopes = (
        [line for _, *pair in pairs for line in pair],
        [n // 2 for n in range(2 * len(pairs))],
    )
    with Deduplicator(Config(preset=preset)) as dedup:
        verdicts = dedup.check_many(lines, scopes=scopes)[1::2]
    return [
        pair
        for pair, each in zip(pairs, verdicts, strict=True)
        if pair[0] not in (each.status[0], ".")
    ]


@pytest.mark.parametrize(("column", "preset"), list(enumerate(["logs", "alerts"])))
def test_the_listed_pairs_get_their_verdicts(column, preset):
    assert mistakes(preset, [(wanted[column], *pair) for wanted, *pair in LOG_PAIRS]) == []


@pytest.mark.parametrize("keeps_names", [False, True])
def test_the_compiled_templates_are_the_references(keeps_names):
    rng = random.Random(1)
    lines = [line for _, *pair in LOG_PAIRS for line in pair]
    lines += ["", "a lone \ud83d surrogate", "0 " * MOST_TOKENS, " ".join(lines)]
    lines += [awkward_line(rng) for _ in range(1200)]
    wanted = (
        template(each.encode(errors="surrogatepass"), keeps_names=keeps_names) for each in lines
    )
    assert templates(lines, keeps_names=keeps_names) == [
        each.decode(errors="surrogatepass") for each in wanted
    ]


COPIES = [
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
]
OTHERS = [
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
]


def test_log_lines_that_differ_in_a_variable_are_copies():
    assert mistakes("logs", [("d", form.format(a), form.format(b)) for form, a, b in COPIES]) == []


@pytest.mark.parametrize("preset", ["logs", "alerts"])
def test_lines_that_differ_in_a_word_are_not(preset):
    assert mistakes(preset, [("u", *pair) for pair in OTHERS]) == []

"""Awkward texts: the pieces that the tokeniser has rules for, in any order."""

import re
from pathlib import Path

PIECES = [
    *"abcxyzhHABZ0129     \n\t.,:;!?#@/'\"-_()$&=<>…\\^`",
    *["RT", "rt ", "RT ", "MT", "via ", "h/t ", "QT:", "@name", "@Name_2:", "@名字：", "//", "//@"],
    *["http://", "HTTPS://", "www.", "t.co/", "Ex-ample.com/", ".org/P", "?utm_x=1", "&si=2", "#f"],
    *["...", "&amp;", "&#39;", "&#x1F600;", "&nbsp;", "&a\u200bmp;", "1,200", "-3.5", "a.b" * 12],
    *[" the ", " quick ", " brown ", " fox ", " Jumps over ", "don’t", "转发微博", "轉發微博"],
    *["[", "]", "[泪]", "#话题", "#a_b", " #x", " @y", ".js/", "@1", "//@名:", "@a.b"],
    *"éÉßİıǅﬁ½²™ＡｂⒶ𝐀ᴀøйΣς٣أَـ\u0301\u200b\u200d\u00ad\ufe0f\u3000\x00\ud83d\ufdfa≠€",
    *"中文三がｶﾞかน้ำกहिं्한ㅋㅠ\u1112\u1161\u11ab，。“”",
    *"👍👨👩🏴❤🇺🇸\U0001f3fd\U000e0067\u20e3\U0010ffff",
]
# What the later recipes read: roles, asides, signs, look-alikes and the parts of links.
PHRASES = [
    *[" Harbour", " bridge", " stays", " open", " shut", " the", " of", " four", " 4th", " 20M"],
    *[" Jan", " not", " CORRECTED", " engineers", " unconstitutionally", " sixteenlettersxx"],
    *[" - Reuters", " | Bay News", ". ", " BBC: ", " RT @a: ", " via @b", " #tag", " #resolved"],
    *[" @c", " htt", "…", ", ", "\nNew", " 👍", " C++", " c#", " <3", " > ", " >=5", " != -2"],
    *[" 5％", " ▲", " bán", " bàn", " pаypаl", " сор", " жук", " 1,234,56", "、", "—", "不"],
    *[" https://m.example.com/A/?b=1&utm_x=2", "&a=é", "#/route", " youtu.be/Id?t=4"],
    *[" https://t.co/x", " www.youtube.com/watch?list=1&v=Id", " https://youtube.com/shorts/Id"],
    *[" x.com/a?s=20", " https://en.m.wikipedia.org/wiki/X", " http://t", " @5", "pm"],
    *[
        " https://cdn-2.a.org/b.amp.html?ref=rss",
        "/amp/",
        "&ref=7",
        "&src=rss",
        " http://i1.org/amp",
    ],
    *[" https://www.google.com/amp/s/a.org/b", " https://a-org.cdn.ampproject.org/c/s/a.org/b"],
    *[" می", " یابد", " ها", " مدرسة", " раϲκаgе", " UPDATE 1-", "BREAKING ", " (2)", "#anchor"],
]


def awkward_text(rng, most_pieces=40):
    pieces = rng.choice([PIECES, PIECES + PHRASES, PHRASES])
    return "".join(rng.choices(pieces, k=rng.randint(0, most_pieces)))


# Each of these, repeated, makes one of the scanner's rules look far ahead.
REPEATED = [
    *["a", " ", ".", "#", "@", "&", "1,", "a.", "a-", "a'", "@a", "@a.", "#a", "#a_", "a#", "h"],
    *["RT ", "RT @a ", "via @a.", '"@a', "//@", "http://", "www.", "t.co/a?&", "&amp;", "&#1"],
    *["… ", " - News", "aа ", "<", "C+", "a. B ", "@1."],
    *["中", "#中", "中#", "_#", "[中", "ก", "\u0301", "\u200b", "👩\u200d", "🇺", "㍿", "\ud83d"],
]


def _log_pairs():
    for line in Path(__file__).with_name("log_lines.txt").read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            wanted, form = line.split(" ", 1)
            yield wanted, *(re.sub(r"\{([^{}|]*)\|([^{}|]*)\}", rf"\{n}", form) for n in (1, 2))


LOG_PAIRS = list(_log_pairs())
_LOG_LINES = [re.findall(r"\w+|.", line) for _, *pair in LOG_PAIRS for line in pair]
_LOG_PIECES = [piece for line in _LOG_LINES for piece in line] + 60 * [
    *"\\:./-_@~%\n\0é",
    *(r"\u00e9", r"\ud83d", r"\u001b[3m", "\x1b[0;1m", "C:\\", r"\n", "@a.com", "::"),
]


def awkward_line(rng):
    pieces = rng.choice(_LOG_LINES).copy()
    for _ in range(rng.randrange(1, 9)):
        at = rng.randrange(len(pieces) + 1)
        pieces[at : at + rng.randrange(3)] = rng.choices(_LOG_PIECES, k=rng.randrange(4))
    return "".join(pieces)

"""Awkward texts: the pieces that the tokeniser has rules for, in any order."""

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


def awkward_text(rng, most_pieces=40):
    return "".join(rng.choices(PIECES, k=rng.randint(0, most_pieces)))


# Each of these, repeated, makes one of the scanner's rules look far ahead.
REPEATED = [
    *["a", " ", ".", "#", "@", "&", "1,", "a.", "a-", "a'", "@a", "@a.", "#a", "#a_", "a#", "h"],
    *[
        "RT ",
        "RT @a ",
        "via @a.",
        '"@a',
        "//@",
        "http://",
        "www.",
        "t.co/a?&",
        "&amp;",
        "&#1",
        "… ",
    ],
    *["中", "#中", "中#", "_#", "[中", "ก", "\u0301", "\u200b", "👩\u200d", "🇺", "㍿", "\ud83d"],
]

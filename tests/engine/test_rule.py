"""A copy is the original or a piece of it, once decoration is taken away. All model-labelled."""

import random

import pytest

from stream_dedup import Config, Deduplicator
from stream_dedup.engine import glossary
from stream_dedup.engine.reference.reading import read_text
from stream_dedup.settings.presets import PRESETS
from stream_dedup.sketch.wording import Role
from tests.engine.streams import WORDS
from tests.methods.pairs import second_verdicts

BUS = "Council approves a night bus between the harbour and the university"
SCRIPTS = {
    "Latin": (WORDS, " "),
    "Cyrillic": (
        [w.translate(str.maketrans("bdfgklmprstvzaeiou", "бдфгклмпрстжзаеиоу")) for w in WORDS],
        " ",
    ),
    "Chinese": ([chr(0x7000 + n) + chr(0x8000 + n) for n in range(400)], ""),
}
BEFORE = [
    *[
        "BREAKING: ",
        "UPDATE 1-",
        "RPT-UPDATE 2-",
        "EXCLUSIVE-",
        "[VIDEO] ",
        "ÚLTIMA HORA: ",
        "【速報】",
    ],
    *["RT @port: ", "So sad RT @port: ", "Retweeted Bay City News (@bay): ", "Reposted from @ana "],
    *["cross-posted from: https://forum.example/post/1\n\n> ", "🚨 "],
    *["Kompas: ", "Bay News - ", "#news | ", "“"],
]
AFTER = [
    *[" - Lindauer Tageblatt", " | Ouest-France", " — РИА Новости", " - 연합뉴스", " - みなと新聞"],
    *[" (Reuters)", " (2)", " (updated)", " [pdf]", " (xpost from r/transit)", "”", "!!"],
    *[" #news #local", " https://t.co/abc via @port", " 🙏", " - sources", " - Channel 4 News"],
]
CHANGES = {
    "a place after a dash": ("{} - Minsk", "{} - Maseru"),
    "a place before a colon": ("Minsk: {}", "Maseru: {}"),
    "a place at the other end": ("Minsk - {}", "{} - Maseru"),
    "a place as a tag": ("{} #Minsk", "{} #Maseru"),
    "a part's number": ("{} (1)", "{} (2)"),
    "a face": ("{} 😀", "{} 😢"),
    "a cross": ("{}", "{} ❌"),
    "a participle in a label": ("{}", "{} - Driver Arrested"),
    "two names": ("{}", "{} - Minsk - Maseru"),
    "a state for another": ("PROBLEM: {}", "OK: {}"),
    "a label for a name": ("EXERCISE: {}", "BREAKING: {}"),
    "a label for a few words": ("{} - degraded", "{} - live"),
    "a light at the other end": ("🟢 {}", "{} 🔴"),
    "a filler for a last word": ("Die Stadt schaltet {} aus", "Die Stadt schaltet {} ein"),
    "a cut through a clause": ("Union calls in vain on the {}", "The {}"),
    "other people within a sentence": ("Police seek @a @b as {}", "Police seek @c @d as {}"),
    "a rumour": ("{}", "Rumour: {}"),
    "a sentence after a quoted post": ("{}", "RT @a: {}. Fares to double"),
    "a teaser": ("{}", "{}: Drivers threaten a strike over the new…"),
    "a cut condition": ("{} unless the mayor objects", "{}"),
    "a cut condition, with dots": ("{} if the money is found", "{}…"),
    "a cut denial": ("{}. That is false, says the mayor.", "{}"),
    "a cut status": ("[RESOLVED] {}", "{}"),
    "a cut qualifier": ("Former {}", "{}"),
    "a cut through a number": ("{} for $20 million", "{} for $20"),
    "a cut through digits": ("{} for 120", "{} for 12"),
    "a cut through a name": ("{} in New York State", "{} in New York"),
    "a name that starts another": ("{} in Nigeria", "{} in Niger"),
    "a word that starts another": ("{} for cargo", "{} for car"),
    "a denial out of a repost": ("It is not so that {}", "RT @a: It is so that {}"),
    "a sign beside a number": ("{} at 5", "{} at 5%"),
    "a tense": ("Fares rise as {}", "Fares rose as {}"),
    "a mood, by an accent": ("Brücke wurde {}", "Brücke würde {}"),
    "a hyphen": ("Mayor to resign as {}", "Mayor to re-sign as {}"),
    "a letter that is no article": ("In Plan A the {}", "In the plan the {}"),
    "two rare names": ("Mayor Hanson and {}", "Mayor Hansen and {}"),
    "a rare word near a common one": ("New bridge as {}", "New bridle as {}"),
}
# A print has neither the letters nor the marks that show these.
CHANGES_OF_TEXT = {
    "a decimal point": ("{} at .5 mg", "{} at 5 mg"),
    "a fraction": ("{} for 1/2 hours", "{} for 1-2 hours"),
    "a grade": ("{} rated AA", "{} rated AA-"),
    "a word after a bracket": ("{} <BUS> payout", "{} <BUS> report"),
    "an article that counts": ("A few cheer as {}", "Few cheer as {}"),
    "a space": ("It is a typical day as {}", "It is atypical day as {}"),
}
COPIES = {
    "a paper with small words": ("{}", "{} - Corriere della Sera"),
    "a dateline": ("{}", "WASHINGTON (AP) — {}"),
    "a credit": ("{}", "{} (Source: Reuters)"),
    "a Chinese site": ("{}", "{}_新浪网"),
    "a header": ("{}", "Forwarded from Bay City\n{}"),
    "a version": ("{}", "{} (v2)"),
    "two slugs": ("UPDATE 1-{}", "UPDATE 2-{}"),
    "a paper for a name": ("{} - Le Figaro", "{} - Ouest-France"),
    "a title for a name": ("{} | The Verge", "{} | TechCrunch"),
    "articles": ("A mayor and {}", "The mayor & {}"),
    "initials": ("In the U.S. {}", "In the US {}"),
    "a contraction": ("They do not mind that {}", "They don't mind that {}"),
    "a lost letter": ("The government and {}", "The goverment and {}"),
    "a ticker": ("Norvex cheers as {}", "Norvex <NVX> cheers as {}"),
    "a whole sentence less": ("Fares stay. Seats are free. {}", "Fares stay. {}"),
    "an echo": ("{}", "{} - Bay News: Council approves a night bus bet…"),
    "a cut in brackets": ("{} campus", "{} cam [...]"),
}
STORY = [f"{' '.join(WORDS[at : at + 14]).capitalize()}." for at in range(0, 280, 14)]
FRAMES = {
    "a menu": "Home\nWorld News\nSport\nSign in",
    "a byline": "By Ana Holt\nUpdated 4 May 2031, 9:15 am",
    "a caption": "The harbour at dawn on Monday. (AP Photo/Ana Holt)",
    "an advert": "Advertisement",
    "an appeal": "Sign up for our newsletter to get the news every morning.",
}
SEQUELS = {
    "a sentence": "The driver died in hospital on Tuesday.",
    "a short one": "He was acquitted.",
    "a refusal": "The minister declined to comment on the video.",
    "a quotation": "“Thank you for your patience,” the mayor said.",
    "two words": "She resigned.",
    "a report": "“We have lost two of our workers at the site,” the mayor said.",
    "a name with a hint": "Credit Suisse withdrew the terms of the loan on Tuesday.",
    "an update with no stop": "Update: two workers died on the bridge",
    "German": "Der Fahrer starb am Montag im Krankenhaus.",
    "a correction": "Correction: an earlier version of this article misnamed your councillor.",
}


def hidden(pairs, **settings):
    found = second_verdicts(Config(**settings), pairs)
    return [pair for pair, verdict in zip(pairs, found, strict=True) if verdict.is_duplicate]


def with_one_change(words, vocabulary, rng):
    """Also what it was made from."""
    old, new, at = list(words), list(words), rng.randrange(1, len(words) - 2)
    match rng.choice(["replace", "add", "drop", "swap", "move", "number"]):
        case "replace":
            new[rng.randrange(len(new))] = rng.choice(vocabulary)
        case "add":
            new.insert(rng.randrange(len(new) + 1), rng.choice(vocabulary))
        case "drop":
            del new[at]
        case "swap":
            new[at], new[at + 1] = new[at + 1], new[at]
        case "move":
            new.append(new.pop(at))
        case "number":
            number = rng.randrange(10 ** rng.randrange(1, 12))
            old[at], new[at] = f" {number} ", f" {number + rng.choice([1, 9, 10, 100])} "
    return old, new


@pytest.mark.parametrize("script", SCRIPTS)
@pytest.mark.parametrize(
    ("settings", "lengths"),
    [
        ({}, [5, 8, 14, 30, 100, 400]),
        ({"preset": "article"}, [14, 60, 400]),
        ({"store": "hashes"}, [5, 14, 30]),
    ],
    ids=str,
)
def test_a_changed_word_number_or_order_is_never_hidden(script, settings, lengths):
    rng, (vocabulary, space), pairs = random.Random(script), SCRIPTS[script], []
    for _ in range(600):
        words = rng.sample(vocabulary, min(rng.choice(lengths), 300))
        others = [each for each in vocabulary[:400] if each not in set(words)][:50]
        old, new = (space.join(each) for each in with_one_change(words, others, rng))
        pairs.append((old, rng.choice(["", "BREAKING: "]) + new + rng.choice(["", " - Bay News"])))
    assert hidden(pairs, **settings) == []


@pytest.mark.parametrize("script", SCRIPTS)
def test_decoration_is_always_seen_through(script):
    rng, (vocabulary, space), pairs = random.Random(script), SCRIPTS[script], []
    for _ in range(1500):
        text = space.join(rng.sample(vocabulary, rng.choice([6, 9, 14, 30]))).capitalize()
        decorated = rng.choice(["", *BEFORE]) + text + rng.choice(["", *AFTER])
        pairs += [(text, decorated), (decorated, text)]
    assert set(pairs) - set(hidden(pairs)) == set()


@pytest.mark.parametrize("store", ["text", "hashes"])
@pytest.mark.parametrize("name", CHANGES)
def test_a_message_is_shown_that_differs_by(name, store):
    assert not hidden([tuple(each.format(BUS) for each in CHANGES[name])], store=store)


@pytest.mark.parametrize("name", COPIES)
def test_a_message_is_a_copy_that_differs_by(name):
    assert hidden([tuple(each.format(BUS) for each in COPIES[name])])


@pytest.mark.parametrize("place", [0, 9, len(STORY)])
def test_a_site_may_add_its_own_lines_to_a_story_and_no_others(place):
    def with_each(lines):
        texts = ("\n".join([*STORY[:place], line, *STORY[place:]]) for line in lines.values())
        return [("\n".join(STORY), text) for text in texts]

    assert hidden(with_each(FRAMES), preset="article") == with_each(FRAMES)
    assert hidden(with_each(SEQUELS), preset="article") == []


@pytest.mark.parametrize("store", ["text", "hashes"])
@pytest.mark.parametrize("between", [" ", "\n\n"], ids=["one line", "paragraphs"])
def test_a_story_that_gains_or_changes_a_sentence_is_shown(between, store):
    story, sequel = between.join(STORY), SEQUELS["a sentence"]
    texts = [
        between.join([story, sequel]),
        between.join([sequel, story]),
        story.replace(STORY[7], sequel),
        story.replace(STORY[7], f"However, {STORY[7].lower()}"),
        story.replace(STORY[7], STORY[7].replace(".", " and others.")),
        story.replace(STORY[7], STORY[7].rsplit(" ", 3)[0] + "."),
        story.replace(STORY[7], STORY[7].split(" ", 3)[-1].capitalize()),
    ]
    assert hidden([(story, text) for text in texts], preset="article", store=store) == []


@pytest.mark.parametrize("name", CHANGES_OF_TEXT)
def test_a_message_is_shown_whose_text_differs_by(name):
    assert not hidden([tuple(each.format(BUS) for each in CHANGES_OF_TEXT[name])])


def test_a_story_is_shown_under_another_title_or_without_its_last_condition():
    story = "\n".join(STORY)
    pairs = [
        (f"Bridge to close for repairs\n{story}", f"Bridge collapses\n{story}"),
        (f"{story}\nIt goes ahead unless a court blocks it.", f"{story}\nIt goes ahead."),
    ]
    assert hidden(pairs, preset="article") == []


def test_in_a_title_a_subtitle_is_no_publisher():
    title = BUS.title()
    pairs = [(title, f"{title}: Drivers Walk Out"), (title, f"{title} - Kompas")]
    assert hidden(pairs) == pairs[1:]


def test_harmless_differences_may_lie_close_together_in_a_story():
    story = " ".join(
        [*STORY, "Shares of Norvex and then of Talmark Inc rose on Monday.", *STORY[:3]]
    )
    ticked = story.replace("Norvex", "Norvex <NVX>").replace("Inc", "Inc <TMK>")
    assert hidden([(story, ticked)], preset="article")


def test_a_sequel_is_seen_before_a_footer_and_in_wrapped_lines():
    story, sequel = "\n".join(STORY), f"{SEQUELS['a sentence']} {SEQUELS['a short one']}"
    words = f"{story} {sequel}".split()
    wrapped = "\n".join(" ".join(words[at : at + 5]) for at in range(0, len(words), 5))
    pairs = [(story, f"{story}\n{sequel}\n{FRAMES['an appeal']}"), (story, wrapped)]
    assert hidden(pairs, preset="article") == []


def test_a_web_page_may_have_another_menu_and_advert_but_no_other_word():
    def page(menu, advert, story):
        items = "".join(f"<li><a href='/{item}'>{item}</a>" for item in menu)
        return f"<ul>{items}</ul><a href='//ads.example/{advert}'>Advertisement</a><p>{story}"

    story = "<p>".join(STORY)
    first, again = page(["Home", "Sport"], 1, story), page(["Home", "Sport", "Games"], 2, story)
    changed = page(["Home", "Sport"], 1, story.replace(WORDS[100], "acquitted"))
    assert hidden([(first, again), (first, changed)], preset="html") == [(first, again)]


@pytest.mark.parametrize(
    "decorated",
    ["BREAKING {}", "UPDATE 1-{}", "So sad RT @a: {} #news", "{} - Kompas", BEFORE[11] + "{}"],
)
def test_a_decorated_copy_of_an_old_post_is_found_in_a_flood(decorated):
    posts = [
        f"Your order {1000 + n} has been confirmed and will ship within two days"
        for n in range(500)
    ]
    with Deduplicator() as dedup:
        assert not any(each.is_duplicate for each in dedup.check_many(posts, ids=range(500)))
        found = dedup.check_many([decorated.format(post) for post in posts[:100]])
    assert [each.duplicate_of for each in found] == list(map(str, range(100)))


def test_each_word_of_the_glossary_is_written_as_the_rule_reads_it():
    def as_read(spelling):
        words = read_text(spelling, PRESETS["social"].recipe).words
        return "".join(word.letters for word in words if word.role != Role.LINK)

    spellings = [each.removeprefix("-") for each in glossary.entries()]
    assert [each for each in spellings if as_read(each) != each] == []

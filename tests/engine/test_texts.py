"""Small streams and their verdicts, `u` for unique and `d` for duplicate. All model-labelled."""

import json
import random
import unicodedata
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from stream_dedup import Config, Deduplicator
from stream_dedup.sketch.recipe import RECIPE_VERSION
from tests.engine.streams import Driver, Message, new_text

CASES = [
    json.loads(line)
    for line in Path(__file__).with_name("cases.jsonl").read_text("utf-8").strip().split("\n")
]

POST = (
    "The harbour bridge will stay closed until Monday while engineers inspect its northern cables"
)
LONG = POST + ". Ferries run every ten minutes from the old quay, and tickets are free for children"
LONG += " and for anyone who holds a monthly pass, the council said late on Friday evening"
NEWS = "市气象台今天上午发布暴雨橙色预警，预计未来六小时内沿海地区将出现强降雨"
NAMES = "@ann @bob @cy @dee @eve @fay"

# A report, a comment on it, and another report on the same topic.
LANGUAGES = {
    "Thai": (
        "กรมอุตุนิยมวิทยาเตือนว่าพรุ่งนี้จะมีฝนตกหนักในกรุงเทพและปริมณฑล ขอให้ประชาชนระวังน้ำท่วมฉับพลัน",
        "ระวังด้วย",
        "น้ำท่วมในกรุงเทพเริ่มลดลงแล้ว กรมอุตุนิยมวิทยาคาดว่าสัปดาห์หน้าอากาศจะแจ่มใส",
    ),
    "Japanese": (
        "気象庁は明日の朝から関東地方で大雨になるおそれがあるとして、土砂災害に警戒するよう呼びかけています",
        "気をつけて",
        "気象庁は来週から北海道で気温が下がるとして、路面の凍結に注意するよう呼びかけています",
    ),
    "Chinese": (NEWS, "注意安全", "市气象台今天下午解除暴雨预警，沿海地区的学校明天恢复上课"),
    "Korean": (
        "기상청은 내일 아침부터 수도권에 많은 비가 내릴 "
        "것으로 보고 시민들에게 외출을 자제해 달라고 당부했다",
        "조심하세요",
        "기상청은 다음 주부터 수도권에 맑은 날씨가 이어질 것으로 보고 있다",
    ),
    "Hindi": (
        "मौसम विभाग ने कल सुबह से दिल्ली में भारी बारिश की चेतावनी दी है और लोगों से घर में रहने को कहा है",
        "सावधान रहें",
        "मौसम विभाग के अनुसार अगले हफ्ते दिल्ली में धूप रहेगी और तापमान बढ़ेगा",
    ),
    "Arabic": (
        "حذرت هيئة الأرصاد من أمطار غزيرة صباح الغد "
        "على المناطق الساحلية ودعت السكان إلى البقاء في منازلهم",
        "انتبهوا",
        "أعلنت هيئة الأرصاد انتهاء الأمطار على المناطق الساحلية وعودة الدراسة غدا",
    ),
    "Vietnamese": (
        "Trung tâm khí tượng cảnh báo sáng mai có mưa lớn "
        "ở Hà Nội và khuyên người dân hạn chế ra đường",
        "Cẩn thận",
        "Trung tâm khí tượng cho biết tuần sau Hà Nội có nắng và nhiệt độ tăng dần",
    ),
    "Russian": (
        "Синоптики предупредили, что завтра утром в Москве пройдёт "
        "сильный дождь, и просят не выходить из дома",
        "Осторожно",
        "Синоптики обещают, что на следующей неделе в Москве будет тепло и солнечно",
    ),
}

SAME = {
    "modified tweet": (POST, f"MT @port {POST}"),
    "via": (POST, f"{POST} (via @port)"),
    "via a Bluesky handle": (POST, f"{POST} via @port.bsky.social"),
    "a Mastodon retweet": (POST, f"RT @port@social.example: {POST}"),
    "quotation": (POST, f"“@port: {POST}”"),
    "Weibo chain": (NEWS, f"转发微博//@小明:转发微博//@气象-北京：{NEWS}"),
    "a link without a scheme": (POST, f"{POST} bit.ly/3xYz"),
    "a link glued on": (POST, f"{POST}https://t.co/abc"),
    "tracking": ("https://example.org/a?id=7", "http://www.Example.org/a/?utm_source=x&id=7&si=1"),
    "escaped twice": ("Salt & vinegar isn't new", "Salt &amp;amp; vinegar isn&#39;t new"),
    "case": ("Die Straße bleibt zu", "DIE STRASSE BLEIBT ZU"),
    "Turkish case": ("İstanbul'da yağmur başladı", "İSTANBUL’DA YAĞMUR BAŞLADI"),
    "styled letters": ("free gift card now", "𝐟𝐫𝐞𝐞 ⓖⓘⓕⓣ ᴄᴀʀᴅ 𝓷𝓸𝔀"),
    "half-width kana": ("ガイドブック", "ｶﾞｲﾄﾞﾌﾞｯｸ"),
    "Arabic vowels and stretching": ("مرحبا بكم", "مَرْحَبـــًا بِكُم"),
    "digits of other scripts": ("عام 2024", "عام ٢٠٢٤"),
    "invisible characters": ("harbour closed", "\ufeffhar\u00adbo\u200dur \u202eclo\u200bsed"),
    "emoji presentation": ("I ❤ it", "I ❤\ufe0f it"),
}

DIFFERENT = {
    "emoji sequence and its parts": ("👨\u200d👩\u200d👧", "👨👩👧"),
    "flags of the same letters": ("🇪🇸", "🇸🇪"),
    "case in a link's path": ("https://t.co/abc", "https://t.co/ABC"),
    "a link's query": ("https://example.org/watch?v=1", "https://example.org/watch?v=2"),
    "one link under shared tags": ("#a #b #c #d #e t.co/x", "#a #b #c #d #e t.co/y"),
    "Hindi vowel signs": ("दिल", "दाल"),
    "Thai tone marks": ("ข้าว", "ข่าว"),
    "voiced kana": ("かき", "かぎ"),
    "minus sign": ("now -5", "now 5"),
    "names that look like links": ("We now hire Node.js/React devs", "We now hire Vue.js/PHP devs"),
    "replies in one thread": (f"{NAMES} I agree", f"{NAMES} I disagree"),
    "emoji replies in one thread": (f"{NAMES} 👍", f"{NAMES} 👎"),
    "replies on Bluesky": ("@a.bsky.social @b.bsky.social yes", "@a.bsky.social @b.bsky.social no"),
    "replies on Weibo": ("回复@北京交通广播电台:好", "回复@北京交通广播电台:差"),
    "one block of hashtags": ("sunrise #a #b #c #d #e #f #g", "lunch #a #b #c #d #e #f #g"),
    "one Thai hashtag": ("ดีมาก #ประชุมสภาผู้แทนราษฎรวันนี้", "แย่จัง #ประชุมสภาผู้แทนราษฎรวันนี้"),
    "one Japanese hashtag": (
        "猫 #あなたの好きなものを教えてください",
        "海 #あなたの好きなものを教えてください",
    ),
    "one Weibo topic": ("#二零二四年巴黎奥运会开幕式#好看", "#二零二四年巴黎奥运会开幕式#无聊"),
    "one Arabic hashtag": (
        "#ما_هو_افضل_كتاب_قراته_هذا_العام الأيام",
        "#ما_هو_افضل_كتاب_قراته_هذا_العام لا",
    ),
    "the same Weibo emoticons": ("赢[哈哈][偷笑][鼓掌]", "输[哈哈][偷笑][鼓掌]"),
    "a short phrase from a long post": (LONG, "The harbour bridge will stay"),
    "a word before repeated emoji": ("😂😂😂 #final", "Boring 😂😂 #final"),
    "one word among emoji": ("#final 🍀💪🔥 won", "#final 🍀💪🔥 lost"),
    "a new last word, and dots": (LONG, "The harbour bridge will stay closed until May..."),
    "a short post that trails off": (LONG, "The harbour bridge will stay..."),
}


def verdicts(texts, recipe=RECIPE_VERSION, **settings):
    messages = [Message(text, str(number)) for number, text in enumerate(texts)]
    with (
        TemporaryDirectory() as folder,
        Driver(Path(folder) / "index", Config(**settings), version=recipe) as driver,
    ):
        return driver.check(messages)


def reasons(texts, **settings):
    return [verdict.reason for verdict in verdicts(texts, **settings)]


def statuses(texts, **settings):
    return "".join(verdict.status[0] for verdict in verdicts(texts, **settings))


each_recipe = pytest.mark.parametrize("recipe", [1, 2, 3])


@each_recipe
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_a_case_gets_its_verdicts(case, recipe):
    assert statuses(case["texts"], recipe=recipe) == case["expect"]


@each_recipe
@pytest.mark.parametrize("name", SAME)
def test_a_restyled_copy_is_exact(name, recipe):
    assert reasons(SAME[name], recipe=recipe) == ["new", "exact"]


@pytest.mark.parametrize(("recipe", "reason"), [(1, "exact"), (2, "near"), (3, "near")])
def test_a_copy_without_its_accents_is_a_duplicate(recipe, reason):
    assert reasons(["Mưa lớn ở Đà Nẵng", "Mua lon o Da Nang"], recipe=recipe) == ["new", reason]


@each_recipe
@pytest.mark.parametrize("name", DIFFERENT)
def test_a_new_message_that_looks_alike_is_unique(name, recipe):
    assert statuses(DIFFERENT[name], recipe=recipe) == "uu"


@each_recipe
@pytest.mark.parametrize("language", LANGUAGES)
def test_reposts_are_found_and_other_reports_pass_in(language, recipe):
    report, comment, other = LANGUAGES[language]
    reposts = [
        unicodedata.normalize("NFD", report),
        f"RT @news: {report[: len(report) // 2]}…",
        f"{comment} RT @news: {report}",
        f"{report} #news #{comment.split()[0]} https://t.co/abc",
    ]
    assert statuses([report, *reposts, other, comment], recipe=recipe) == "udddduu"


@pytest.mark.parametrize("ending", ["…", "...", "… https://t.co/abc", " http://t.co/a…", " ht…"])
def test_a_retweet_cut_off_early_is_contained(ending):
    assert reasons([LONG, f"RT @port: {LONG[:41]}{ending}"]) == ["new", "contained"]


@pytest.mark.parametrize(("recipe", "kept"), [(1, 8), (3, 33)])
def test_a_cut_off_retweet_of_a_post_full_of_tags_is_found(recipe, kept):
    """Since recipe 2 the tags carry no match, so it takes more of the words."""
    texts = [f"{NAMES} {POST}", f"RT @port: {NAMES} {POST[:kept]}…"]
    assert statuses(texts, recipe=recipe) == "ud"


@pytest.mark.parametrize(("recipe", "reason"), [(1, "new"), (3, "contained")])
def test_six_words_are_enough_for_an_excerpt_once_words_are_checked(recipe, reason):
    assert reasons([LONG, "The harbour bridge will stay closed"], recipe=recipe) == ["new", reason]


@pytest.mark.parametrize("text", ["", " \n", "?!", "\u200b", "RT @port:", "转发微博", "\x00"])
def test_a_text_with_nothing_left_is_empty_every_time(text):
    assert reasons([text, text]) == ["empty", "empty"]


def test_a_lone_surrogate_is_judged_like_any_text():
    assert statuses([POST, POST + " \ud83d", "\ud83d alone"]) == "udu"


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (f"Round 4: {POST}", f"Round 5: {POST}"),
        (f"{POST}, toll rises to 5", f"{POST}, toll rises to 12"),
        (f"{POST}, score 2-1", f"{POST}, score 1-2"),
        (f"{POST}, up 1.5%", f"{POST}, up 15%"),
        (f"{POST}, buy @12.50", f"{POST}, buy @13.50"),
        (f"{POST}. @5pm", f"{POST}. @7pm"),
        (POST, f"{POST}, 3 hurt"),
        (NEWS, NEWS.replace("六", "三")),
    ],
)
@pytest.mark.parametrize("unchecked", [{"recipe": 1}, {"ignore_changes": True}], ids=str)
def test_changed_numbers_are_news_by_default_or_with_distinct_numbers(first, second, unchecked):
    assert reasons([first, second]) == ["new", "changed"]
    assert statuses([first, second], **unchecked) == "ud"
    assert statuses([first, second], **unchecked, distinct_numbers=True) == "uu"


def test_distinct_numbers_still_finds_reposts_that_add_no_number():
    post = f"Round 4: {POST} at 9"
    reposts = [f"Wow RT @u2: {post} https://t.co/77", f"{post} @bob99", f"RT @a: {post[:60]}…"]
    assert statuses([post, *reposts], distinct_numbers=True) == "uddd"


def test_threshold_one_flags_only_equal_sets_of_shingles():
    texts = [LONG, f"RT @a: {LONG.upper()}", LONG + " wow", LONG[:120] + "…", "a b a b", "b a b a"]
    assert reasons(texts, threshold=1.0) == ["new", "exact", "new", "new", "new", "near"]


def test_an_article_is_wrapped_by_boilerplate_but_not_by_a_longer_article():
    rng = random.Random(1)
    body, essay = (" ".join(f"{new_text(rng).capitalize()}." for _ in range(n)) for n in (30, 70))
    menu = "\n".join(new_text(rng, 2).title() for _ in range(250))
    texts = [body, f"{menu}\n{body}", f"{menu}\n{essay}\nRead more:\n{body}", body[:1300]]
    assert reasons(texts, preset="article") == ["new", "wrapped", "changed", "contained"]


def test_character_shingles_see_through_a_typo_in_a_name():
    with Deduplicator(Config(shingle="char:2", threshold=0.5, ignore_changes=True)) as dedup:
        assert dedup.check_many(["jonathan smith", "jonathon smith"])[1].reason == "near"


def test_a_field_whose_capitals_changed_is_an_edit():
    with Deduplicator(Config(features=[{"field": "title"}])) as dedup:
        titles = [{"title": POST}, {"title": POST.upper()}, {"title": POST.upper()}]
        verdicts = dedup.check_many(titles, ids=["a"] * 3)
    assert [verdict.reason for verdict in verdicts] == ["new", "edit", "exact"]

"""What the generated feed is written with. Its towns and people are made of syllables."""

import random
import string


def _list(words: str) -> list[str]:
    return [word.replace("_", " ") for word in words.split()]


SYLLABLES = _list(
    "al an ar bel bor cal dan del dor el en far fen gal har hel is jor kel kin lan lin lor mar mel "
    "mor nal nor ol or pel ran ril ros sal sel tan tor ul val ven vor wen win yar zan"
)
GROUPS = _list(
    "engineers nurses farmers students pilots teachers volunteers doctors drivers bakers sailors "
    "painters miners judges rangers chefs traders builders scientists musicians firefighters "
    "cyclists librarians inspectors fishers climbers architects tenants dockers gardeners"
)
VERBS = _list(
    "reopen close inspect repair praise reject unveil rescue restore sell expand question fund "
    "block rebuild film discover move guard rename evacuate paint measure visit share design "
    "abandon approve test borrow"
)
ADJECTIVES = _list(
    "flooded historic empty northern damaged new crowded famous remote frozen tiny coastal private "
    "burnt modern hidden wooden disputed floating ancient eastern busy quiet leaking temporary "
    "giant forgotten public narrow solar"
)
THINGS = _list(
    "bridge library harbour school market tunnel museum stadium ferry hospital garden factory "
    "station theatre tower canal bakery airport orchard lighthouse reservoir clinic cinema "
    "warehouse playground observatory railway chapel vineyard workshop"
)
LINKS = _list("while as after but and because before although until so")
PLACES = _list("in near outside around behind above below beyond opposite beside")
TIMES = _list(
    "today tonight overnight again early on_Monday on_Friday at_dawn at_last this_week by_noon "
    "without_warning for_now next_month after_dark in_secret"
)
COMMENTS = _list("Wow Finally Read_this Good_news Please_share At_last Look")
TOWN_ENDINGS = _list("ford bury mouth wick stead haven")
EVENTS = _list(
    "landslide/motorway blaze/refinery strike/shipyard blackout/suburbs flood/marina spill/beaches"
)
HEADLINES = [
    "{town} {0} shuts the {1}, says mayor {person}",
    "{0} at the {1} of {town} leaves {person} facing questions",
    "mayor {person} visits the {1} after the {0} in {town}",
    "{town} {1} still closed as the {0} worsens",
    "what we know about the {0} that hit the {town} {1}",
    "{person} promises an inquiry into the {town} {0}",
]
TOLLS = ["with {} people affected", "as {} sign a petition", "and {} calls have come in"]
WIRE = "Harbour Wire"
OUTLETS = [
    WIRE,
    *_list("Bay_News Port_Herald Radio_North The_Daily_Tide Valley_Post City_Blog Coast_TV"),
]
HASHTAGS = _list("#local #news #today #update #town #live")


def name(rng: random.Random) -> str:
    return "".join(rng.choices(SYLLABLES, k=rng.randint(2, 3)))


def link(rng: random.Random) -> str:
    return "https://news.example/" + "".join(rng.choices(string.ascii_letters, k=8))

from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "examples"
ADS, AD_SETTINGS = EXAMPLES / "classified-ads.jsonl", EXAMPLES / "classified-ads.toml"
MARKED_UP = "[bold]loud[/] :smile: \x1b[2J \x1b]0;title\x07 words"


def words(first, end, stem="w"):
    return " ".join(f"{stem}{n}" for n in range(first, end))


# The second is `changed`.
TOLL = "the toll in the valley rises to 5 after the storm today"
TOLL_UPDATED = TOLL.replace("5", "15")

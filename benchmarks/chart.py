"""Draws the speeds against the peers."""

from pathlib import Path


def draw(speeds: dict[str, dict[str, float]], ours: str, path: Path) -> None:
    """`speeds` has rows a second, by feed and then by program."""
    import matplotlib
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 2.4), layout="constrained")
    for axes, (feed, rates) in zip(figure.subplots(1, len(speeds)), speeds.items(), strict=True):
        names = sorted(rates, key=rates.__getitem__)
        colours = ["#1a6fd4" if name == ours else "#a9b1ba" for name in names]
        bars = axes.barh(names, [rates[name] for name in names], color=colours)
        axes.bar_label(bars, fmt="{:,.0f}", padding=4)
        axes.set_title(f"{feed.capitalize()} a second", loc="left")
        axes.set(xticks=[], xmargin=0.2)
        axes.tick_params(length=0)
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "speed"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})

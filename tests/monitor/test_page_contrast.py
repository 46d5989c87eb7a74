"""All text has the contrast of WCAG AA, by the colours that the browser has computed."""

import pytest

from stream_dedup.engine.verdict import Reason
from tests.monitor.browser import browser_or_skip, find, visit
from tests.monitor.reports import changed, monitor, report

browser = pytest.fixture(scope="module")(browser_or_skip)

AA = 4.5  # for small text, and asked here of large text too

# A canvas lays each text's colour over the backgrounds behind it, in any notation and with any
# transparency. Hidden text counts too, since another state of the page shows it.
PAINTED = """
const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
function paint(colour, opacity) {
  [pen.fillStyle, pen.globalAlpha] = [colour, opacity];
  pen.fillRect(0, 0, 1, 1);
  return [...pen.getImageData(0, 0, 1, 1).data.slice(0, 3)];
}
const hasText = (node) => [...node.childNodes].some((c) => c.nodeType === 3 && c.data.trim());
const nodes = [...document.body.querySelectorAll("*")];
return nodes.filter((node) => hasText(node) || node.matches("input, textarea")).map((node) => {
  const styles = [];
  for (let each = node; each; each = each.parentElement) styles.unshift(getComputedStyle(each));
  let [behind, opacity] = [paint("white", 1), 1];
  for (const style of styles) behind = paint(style.backgroundColor, (opacity *= style.opacity));
  const ink = styles.at(-1)[node instanceof SVGElement ? "fill" : "color"];
  return [node.outerHTML.slice(0, 80), paint(ink, opacity), behind];
});
"""


def luminance(colour):
    shares = (level / 255 for level in colour)
    red, green, blue = (s / 12.92 if s <= 0.04045 else ((s + 0.055) / 1.055) ** 2.4 for s in shares)
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


def contrasts(browser):
    """The lowest comes first."""
    found = []
    for name, *colours in browser.execute_script(PAINTED):
        darker, lighter = sorted(map(luminance, colours))
        found.append(((lighter + 0.05) / (darker + 0.05), name))
    return sorted(found)


def use_scheme(browser, scheme):
    features = [{"name": "prefers-color-scheme", "value": scheme}]
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("state", ["active", "starting", "paused", "disconnected"])
def test_all_text_has_enough_contrast(browser, scheme, state):
    use_scheme(browser, scheme)
    reasons = [reason for reason in Reason if reason.status == "duplicate"]
    made = report(("1", "Water is safe"), *((each.name, "Milk is safe", "1") for each in reasons))
    made.verdicts.reasons[1:] = reasons
    with monitor(http="0", show_text=True) as watching:
        watching.batch_done(made)
        watching.batch_done(changed(("2", "Water is not safe", "1")))
        watching.connected(state != "disconnected")
        visit(browser, watching)
        if state == "paused":
            find(browser, "#pause").click()
        # The desk's refusal and verdict, and the colour of a state that passes quickly.
        browser.execute_async_script(
            """const [state, done] = arguments;
            import("./page/result.js").then(({ verdictInWords }) => {
              const message = { status: "unique", reason: "new" };
              const verdict = verdictInWords({ question: {}, message, missed: {} });
              const badges = [...document.querySelectorAll("dt *")].map((b) => b.cloneNode(true));
              document.querySelector("#answer").append(...verdict, ...badges);
              const badge = document.querySelector("#state");
              badge.after(Object.assign(badge.cloneNode(true), { className: state }));
              done();
            });""",
            "troubled" if state == "disconnected" else state,
        )
        found = contrasts(browser)
        assert len(found) > 100
        assert [each for each in found if each[0] < AA] == []


def test_the_measure_gives_the_known_contrast_of_grey_on_white_and_sees_fading(browser):
    use_scheme(browser, "light")
    with monitor(http="0") as watching:
        visit(browser, watching)
        browser.execute_script("document.querySelector('#lag h2').style.color = '#777'")
        assert contrasts(browser)[0][0] == pytest.approx(4.48, abs=0.01)
        browser.execute_script("document.querySelector('footer').style.opacity = 0.5")
        assert contrasts(browser)[0][0] < 3

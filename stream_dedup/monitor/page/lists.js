// The rows of the three lists.

import { differences } from "./diff.js";
import { element, find } from "./dom.js";
import { whole } from "./format.js";
import { expander, offerExpanders } from "./reading.js";
import { badge } from "./reasons.js";

function label(role, id, ...more) {
  const named = element("span", "id cut", `${role} `, element("bdi", "", id));
  return element("div", "label", named, ...more);
}

function paragraph(text, className, isKnown) {
  if (isKnown) return element("p", "absent", "The worker holds no text for a known row.");
  if (text === null) return element("p", "absent", "Its text is not among the recent ones held.");
  const node = element("p", className, ...[text].flat());
  node.dir = "auto";
  return node;
}

const sourceOf = (isKnown) => (isKnown ? "known row" : "original");

function leaderRow({ id, reposts, authors, text, known }, most, showsText) {
  const bar = element("div", "bar");
  bar.style.width = `${(100 * reposts) / most}%`;
  const by = authors ? ` · ${whole(authors)} ${authors === 1 ? "author" : "authors"} in all` : "";
  const count = element("b", "", `${whole(reposts)} ×${by}`);
  const post = showsText ? paragraph(text, "cut", known) : "";
  return element("li", "", label(sourceOf(known), id, count), post, expander("Show all"), bar);
}

function pairRow(pair, role, showsText) {
  const { id, original, reason, similarity } = pair;
  const isKnown = reason === "known";
  let texts = [pair.original_text, pair.text];
  if (!texts.includes(null)) {
    texts = differences(...texts).map((runs, side) =>
      runs.map(({ text, differs }) => (differs ? element(side ? "ins" : "del", "", text) : text)),
    );
  }
  const [first, second] = showsText
    ? [paragraph(texts[0], "", isKnown), paragraph(texts[1], "", false)]
    : ["", ""];
  return element(
    "li",
    "",
    element("div", "", label(sourceOf(isKnown), original), first),
    element("div", "", label(role, id, badge(reason, similarity)), second),
    expander("Show the whole ids"),
  );
}

export function showLists({ leaders, recent, changed }, showsText) {
  find("#leaders").replaceChildren(
    ...leaders.map((leader) => leaderRow(leader, leaders[0].reposts, showsText)),
  );
  find("#recent").replaceChildren(...recent.map((each) => pairRow(each, "duplicate", showsText)));
  find("#changed").replaceChildren(...changed.map((each) => pairRow(each, "unique", showsText)));
  offerExpanders();
}

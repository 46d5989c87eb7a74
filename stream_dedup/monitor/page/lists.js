// The rows of the lists.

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
const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

function leaderRow({ id, reposts, authors, text, known }, most, showsText) {
  const bar = element("div", "bar");
  bar.style.width = `${(100 * reposts) / most}%`;
  const by = authors ? ` · ${counted(authors, "author")} in all` : "";
  const count = element("b", "", `${whole(reposts)} ×${by}`);
  const post = showsText ? paragraph(text, "cut", known) : "";
  return element("li", "", label(sourceOf(known), id, count), post, expander("Show all"), bar);
}

function storyRow({ id, scope, lead, text, messages, gain, authors, sources }, most, showsText) {
  const named = (name) => element("bdi", "", name);
  const heading = label("story", id, element("b", "", counted(messages, "message")));
  if (scope) heading.firstChild.append(" in ", named(scope));
  if (lead !== id) heading.firstChild.append(", led by ", named(lead));
  const from = sources.flatMap((name, at) => [at ? ", " : "From ", named(name)]);
  if (authors > sources.length) from.push(` and ${whole(authors - sources.length)} more`);
  const growth = gain ? `+${whole(gain)} in the last minute` : "No more in the last minute";
  const bar = element("div", "bar");
  bar.style.width = `${(100 * gain) / (most || 1)}%`;
  return element(
    "li",
    "",
    heading,
    showsText ? paragraph(text, "cut", false) : "",
    sources.length ? element("p", "sources cut", ...from) : "",
    expander("Show all"),
    element("div", "growth", growth, bar),
  );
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

export function showLists({ stories, leaders, recent, changed }, showsText) {
  find("#top-stories").hidden = !stories;
  find("#stories").replaceChildren(
    ...(stories ?? []).map((story) => storyRow(story, stories[0].gain, showsText)),
  );
  find("#leaders").replaceChildren(
    ...leaders.map((leader) => leaderRow(leader, leaders[0].reposts, showsText)),
  );
  find("#recent").replaceChildren(...recent.map((each) => pairRow(each, "duplicate", showsText)));
  find("#changed").replaceChildren(...changed.map((each) => pairRow(each, "unique", showsText)));
  offerExpanders();
}

// The rows of the lists.

import { element, find } from "./dom.js";
import { counted, whole } from "./format.js";
import { absent, facts, label, link, named, post } from "./parts.js";
import { expander, offerExpanders } from "./reading.js";
import { badge } from "./reasons.js";

const NOT_INDEXED = "The index does not have its text now.";
const NOT_HELD = "The page does not have its text now.";

function original(id, { scope_parts }, isKnown, ...more) {
  if (isKnown) return label("known row", id, named(id), ...more);
  return label("original", id, link(id, scope_parts), ...more);
}

function originalText(text, isKnown, ...how) {
  if (isKnown) return absent("The worker holds no text for a known row.");
  return text === null ? absent(NOT_INDEXED) : post(text, ...how);
}

function bar(share) {
  const node = element("div", "bar");
  node.style.width = `${100 * share}%`;
  return node;
}

function leaderRow(row, most, showsText) {
  const { id, reposts, authors, text, known } = row;
  const by = authors ? ` · ${counted(authors, "author")} in all` : "";
  return element(
    "li",
    "",
    original(id, row, known, element("b", "", `${whole(reposts)} ×${by}`)),
    showsText ? originalText(text, known, "cut") : "",
    facts(row),
    expander("Show all"),
    bar(reposts / most),
  );
}

function storyRow(row, most, showsText) {
  const { id, scope_parts, lead, text, messages, gain, authors, sources } = row;
  const heading = label("story", id, link(id, scope_parts), element("b", "", counted(messages, "message")));
  const from = sources.flatMap((name, at) => [at ? ", " : "From ", named(name)]);
  if (authors > sources.length) from.push(` and ${whole(authors - sources.length)} more`);
  const growth = gain ? `+${whole(gain)} in the last minute` : "No more in the last minute";
  return element(
    "li",
    "",
    heading,
    showsText ? originalText(text, false, "cut") : "",
    lead === id ? "" : label("led by", lead, link(lead, scope_parts)),
    sources.length ? element("p", "sources cut", ...from) : "",
    facts(row),
    expander("Show all"),
    element("div", "growth", growth, bar(gain / (most || 1))),
  );
}

function pairRow(row, role, showsText) {
  const { id, scope_parts, reason, similarity, text, marks } = row;
  const isKnown = reason === "known";
  const first = originalText(row.original_text, isKnown, "", marks?.old, "del");
  const lack = role === "duplicate" ? NOT_HELD : NOT_INDEXED;
  const second = text === null ? absent(lack) : post(text, "", marks?.new, "ins");
  const later = label(role, id, link(id, scope_parts), badge(reason, similarity));
  return element(
    "li",
    "pair",
    element("div", "", original(row.original, row, isKnown), showsText ? first : ""),
    element("div", "", later, showsText ? second : "", facts(row)),
    row.is_uncompared ? absent("These two have yet to be compared.") : "",
    expander("Show the whole ids"),
  );
}

export function showLists({ stories, leaders, recent, changed, showsText }) {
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

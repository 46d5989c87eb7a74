// What each reason means, for the legend and for the desk.

import { element, find } from "./dom.js";
import { measure } from "./format.js";

// Each has its meaning, and then what its similarity measures.
const DUPLICATE = {
  exact: ["It equals the original after normalising.", "always 1"],
  near: ["It resembles the original.", "the share of their wording that both have"],
  contained: ["Most of it is in the original.", "the share of it that the original has"],
  wrapped: ["It is the original with more around it.", "the share of the original that it has"],
  link: ["It has the same link as the original.", "that of their wording, which may be 0"],
  known: ["It matches a row of the list of known texts.", "how closely it matches that row"],
};
const UNIQUE = {
  new: ["Nothing in the window matches it."],
  changed: ["It resembles an original, but says something else."],
  allowed: ["It is a copy, but within the number of copies that are let through."],
  released: ["It was a duplicate, and someone has let it through."],
  edit: ["An original has the same id and another text."],
  exempt: ["The settings exempt it, so it is never matched."],
  empty: ["It has no text left after normalising, so it is never matched."],
};

export function badge(reason, similarity) {
  const text = typeof similarity === "number" ? `${reason} ${measure(similarity)}` : reason;
  return element("span", `reason ${reason in DUPLICATE ? "duplicate" : "unique"} ${reason}`, text);
}

export function meaning(reason) {
  const [what = "", similarity] = DUPLICATE[reason] ?? UNIQUE[reason] ?? [];
  return similarity ? `${what} The similarity is ${similarity}.` : what;
}

export function showLegend() {
  const entry = (reason) => [element("dt", "", badge(reason)), element("dd", "", meaning(reason))];
  find("#duplicate-reasons").append(...Object.keys(DUPLICATE).flatMap(entry));
  find("#unique-reasons").append(...Object.keys(UNIQUE).flatMap(entry));
}

// The answer to a tried text, in plain words.

import { element } from "./dom.js";
import { whole } from "./format.js";
import { badge, meaning } from "./reasons.js";

export function verdictInWords({ status, reason, duplicate_of, similarity, similar_to, copy, story }) {
  const id = (text) => element("bdi", "", text);
  const source = reason === "known" ? "known row" : "original";
  let verdict = ["This text would be unique."];
  if (status === "duplicate") {
    verdict = [`This text would be a duplicate of ${source} `, id(duplicate_of), "."];
  } else if (typeof similar_to === "string") {
    verdict = ["This text would be unique, though it is like original ", id(similar_to), "."];
  }
  const count = copy ? ` It would be copy number ${whole(copy)}.` : "";
  const told = story ? [" It would be in story ", id(story), "."] : [];
  return [element("b", "", ...verdict), " ", badge(reason, similarity), ` ${meaning(reason)}${count}`, ...told];
}

export const refusal = (cause) => [element("b", "refused", "No verdict."), ` ${cause}`];

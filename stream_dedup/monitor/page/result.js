// A message or a tried text: its verdict in words, and itself beside its original.

import { element } from "./dom.js";
import { whole } from "./format.js";
import { absent, facts, label, link, named, post, time } from "./parts.js";
import { badge, meaning } from "./reasons.js";

function howFound({ question, message, missed }) {
  if (question.id) return ["Found by its id."];
  const when = time(message.time);
  const tried = when ? ["Tried as a text, at the feed's own time of ", when, "."] : ["Tried as a text."];
  if (!missed) return tried;
  const why = missed.status === 404 ? missed.detail : missed.message;
  return [element("b", "refused", "Not found as an id."), ` ${why} `, ...tried];
}

export function verdictInWords(answer) {
  const { question, message } = answer;
  const { status, reason, duplicate_of, similarity, similar_to, copy, story } = message;
  const [subject, is] = question.id ? ["This message", "is"] : ["This text", "would be"];
  const id = (each) => link(each, question.scope);
  let verdict = [`${subject} ${is} unique.`];
  if (reason === "known") {
    verdict = [`${subject} ${is} a duplicate of known row `, named(duplicate_of ?? ""), "."];
  } else if (status === "duplicate") {
    const of = duplicate_of === null ? ["an original that is gone"] : ["original ", id(duplicate_of)];
    verdict = [`${subject} ${is} a duplicate of `, ...of, "."];
  } else if (typeof similar_to === "string") {
    verdict = [`${subject} ${is} unique, though it is like original `, id(similar_to), "."];
  }
  const why = reason ? [badge(reason, similarity), ` ${meaning(reason)}`] : ["The index does not keep why."];
  const count = copy ? ` It ${is} copy number ${whole(copy)}.` : "";
  const told = story ? [` It ${is} in story `, id(story), "."] : [];
  return [element("small", "", ...howFound(answer)), element("b", "", ...verdict), " ", ...why, count, ...told];
}

/** Nothing for a tried text that has no original. */
export function sideBySide({ question, message }, showsText) {
  const { id, original, marks, differences = [] } = message;
  if (!question.id && !original) return [];
  const lack = showsText ? "The index does not have its text." : "Texts are shown only under --show-text.";
  const body = (text, ...how) => (typeof text === "string" ? post(text, "whole", ...how) : absent(lack));
  const scope = [message.scope ?? []].flat().join(", ");
  const own = element(
    "div",
    "",
    question.id ? label("message", id, named(id)) : element("div", "label", "your text"),
    body(message.text, marks?.new, "ins"),
    question.id ? facts({ ...message, scope }) : "",
  );
  if (!original) return [element("div", "", own)];
  const heading = label("original", original.id, link(original.id, question.scope));
  const first = element("div", "", heading, body(original.text, marks?.old, "del"), facts({ time: original.time }));
  return [element("div", "pair", first, own), differences.length ? inWords(differences) : ""];
}

/** A difference may have no mark, as when it is in a field's link, or may be far down a long text. */
function inWords(differences) {
  const change = ({ old, new: later }) =>
    [old && element("del", "", named(old)), old && later && " → ", later && element("ins", "", named(later))];
  return element("p", "differences", "What differs: ", ...differences.flatMap((each) => ["; ", ...change(each)]).slice(1));
}

// Finds the answer to a question, which is an id, a text, or either of them.

import { call, fetchView, isDots, segment } from "./api.js";
import { isoTime } from "./format.js";

const LONGEST_ID = 1024;

/** What was typed is a text, and is tried as an id first where it could be one. */
export function questionOf(typed, scope) {
  const id = typed.trim();
  const couldBeId = id.length <= 2 * LONGEST_ID && [...id].length <= LONGEST_ID && id.isWellFormed();
  if (isDots(id)) return { id, scope };
  return couldBeId && !id.includes("\n") ? { id, text: typed, scope } : { text: typed, scope };
}

async function byId({ id, scope }) {
  const message = await call("GET", `messages/${segment(id)}`, { scope });
  const parts = [message.scope ?? []].flat().map((part) => part ?? "");
  // A key that is not text comes in hex, which would not find it again.
  const isUsable = parts.length && !/^0x[0-9a-f]+$/.test(parts.at(-1));
  return { question: { id, scope: scope ?? (isUsable ? parts : null) }, message };
}

async function byText({ text, scope }) {
  // The worker's default is the present, at which a replay's originals are long out of the window.
  // The last poll's time will not do, since a replay can pass a whole window in a moment.
  const time = (await fetchView())?.feed_time;
  const body = { text, explain: true, time: isoTime(time) ?? undefined };
  if (scope) body.scope = scope.length === 1 ? scope[0] : scope;
  const verdict = await call("POST", "query", { body });
  return { question: { text, scope }, message: { ...verdict, time } };
}

/** `missed` is the refusal that the question got as an id, if it was then tried as a text. */
export async function lookUp(question) {
  if (!question.id) return byText(question);
  try {
    return await byId(question);
  } catch (missed) {
    // Where workers share the index, each gives 421 for an id that none has.
    if (!question.text || ![404, 421].includes(missed.status)) throw missed;
    const isOneWord = !/\s/.test(question.id);
    const answer = await byText(question).catch((refused) => {
      throw isOneWord ? missed : refused;
    });
    return { ...answer, missed: isOneWord ? missed : null };
  }
}

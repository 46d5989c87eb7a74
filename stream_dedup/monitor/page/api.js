// Calls the worker. The token lives in its field and nowhere else.

import { find } from "./dom.js";

const PATIENCE_MS = 15000;
const VIEW_PATIENCE_MS = 5000;

/** Its message is for someone who fills in a form. `detail` is the worker's own cause. */
export class Refused extends Error {
  constructor(message, status = 0, detail = "") {
    super(message);
    Object.assign(this, { status, detail });
  }
}

const ADVICE = {
  400: "The worker cannot do that.",
  401: "That is not this worker's API token. Check it and try again.",
  404: "The worker does not have it.",
  409: "The worker cannot release this message.",
  410: "The input topic no longer has this message, so it cannot be released.",
  413: "The text is too long. Try a shorter part of it.",
  421: "Another worker has this part of the index. Try the same on the other workers' pages.",
  429: "The worker is busy. Try again in a moment.",
  503: "The worker cannot answer just now. Try again in a moment.",
};
// The causes of these speak of headers, bodies and routing, which a form does not have.
const FOR_PROGRAMS = [401, 413, 421, 429];

function sentence(cause) {
  const plain = cause
    .replace(/choose one with \?scope=/, "fill in its scope and look it up again")
    .replace(/(compares features):.*/, "$1, so only an id can be looked up here")
    .replaceAll("`", "");
  return plain && `${plain[0].toUpperCase()}${plain.slice(1).replace(/\.?$/, ".")}`;
}

function refusal(status, cause) {
  const detail = typeof cause === "string" ? sentence(cause) : "";
  const advice = ADVICE[status] ?? `The worker failed with the status ${status}.`;
  return new Refused(FOR_PROGRAMS.includes(status) ? advice : `${advice} ${detail}`.trim(), status, detail);
}

/** A browser would resolve these two, in any spelling, and so ask for another path. */
export const isDots = (value) => value === "." || value === "..";

/** An id or an author, as a part of a path. */
export function segment(value) {
  if (!isDots(value)) return encodeURIComponent(value);
  throw new Refused(`A browser cannot ask about “${value}”. Use the API from a program for this one.`);
}

/** `scope` is a list of parts. Returns the answer's JSON, or throws Refused. */
export async function call(method, path, { scope, cursor, body } = {}) {
  const token = find("#token").value.trim();
  if (!token) throw new Refused("Enter the API token.", 401);
  // A header cannot hold all characters, and fetch would fail as if the worker had gone.
  if (/[^ -~]/.test(token)) throw new Refused("The token has a character that no token can have.", 401);
  const members = (scope ?? []).map((part) => `scope=${encodeURIComponent(part.toWellFormed())}`);
  if (cursor != null) members.push(`cursor=${encodeURIComponent(cursor)}`);
  const response = await fetch(`v1/${path}${members.length ? "?" : ""}${members.join("&")}`, {
    method,
    headers: { Authorization: `Bearer ${token}`, ...(body && { "Content-Type": "application/json" }) },
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(PATIENCE_MS),
  }).catch(() => null);
  if (!response) throw new Refused("The worker does not answer.", 503);
  const reply = await response.json().catch(() => null); // a proxy may answer in its own way
  if (response.status === 204 || (response.ok && reply)) return reply;
  throw refusal(response.status, reply?.error);
}

/** What the page shows without the token, or null if the worker does not answer. */
export const fetchView = () =>
  fetch("page/data", { signal: AbortSignal.timeout(VIEW_PATIENCE_MS) })
    .then((response) => (response.ok ? response.json() : null))
    .catch(() => null);

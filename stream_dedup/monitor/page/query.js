// The box that tries a text against the index. The token lives in its field and nowhere else.

import { refusal, verdictInWords } from "./answer.js";
import { element, find } from "./dom.js";

const PATIENCE_MS = 15000;

const [box, text, token, scopes, answer] = ["#query", "#text", "#token", "#scopes", "#answer"].map(find);
let scopeNames = "[]";
let asking = new AbortController();

/** An answer holds for what was asked, so any change withdraws it, also while it is under way. */
function withdraw() {
  asking.abort();
  answer.replaceChildren();
}

function scopeField(name) {
  const input = Object.assign(element("input", ""), { autocomplete: "off", spellcheck: false });
  input.setAttribute("autocapitalize", "off");
  return element("label", "", `Scope: ${name}`, input);
}

/** `api` is null where the worker has none. It can change when the worker is restarted. */
export function offerQuery(api) {
  box.hidden = !api;
  find("#query-hint").hidden = Boolean(api);
  const names = api?.scopes ?? [];
  if (JSON.stringify(names) === scopeNames) return;
  scopeNames = JSON.stringify(names);
  scopes.replaceChildren(...names.map(scopeField));
  withdraw();
}

function question() {
  const parts = [...scopes.querySelectorAll("input")].map((input) => input.value);
  if (!parts.some(Boolean)) return { text: text.value };
  return { text: text.value, scope: parts.length === 1 ? parts[0] : parts };
}

async function answerTo(body, secret, signal) {
  if (!secret) return refusal("Enter the API token.");
  // A header cannot hold all characters, and fetch would fail as if the worker had gone.
  if (/[^ -~]/.test(secret)) return refusal("The token has a character that no token can have.");
  const response = await fetch("v1/query", {
    method: "POST",
    headers: { Authorization: `Bearer ${secret}`, "Content-Type": "application/json" },
    body: JSON.stringify(body),
    signal: AbortSignal.any([signal, AbortSignal.timeout(PATIENCE_MS)]),
  }).catch(() => null);
  if (!response) return refusal("The worker does not answer.");
  const reply = await response.json().catch(() => null); // a proxy may answer in its own way
  if (response.ok && reply?.status) return verdictInWords(reply);
  const cause = reply?.error ?? "the answer gives no cause";
  const refused = response.status === 401 ? "The token" : "The request";
  return refusal(`${refused} was refused (${response.status}): ${cause}`);
}

async function ask() {
  withdraw();
  const { signal } = (asking = new AbortController());
  answer.append("Asking…");
  const words = await answerTo(question(), token.value.trim(), signal);
  if (!signal.aborted) answer.replaceChildren(...words);
}

box.addEventListener("input", withdraw);
box.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing) return;
  if (event.target.matches("input") || event.ctrlKey || event.metaKey) {
    event.preventDefault();
    ask();
  }
});
find("#ask").addEventListener("click", ask);
// The browser may keep a page that was left, for its Back button.
addEventListener("pagehide", () => (token.value = ""));

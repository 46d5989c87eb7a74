// The review desk's form, its address, and which answer it shows.

import { actions } from "./actions.js";
import { addressOf, questionAt } from "./address.js";
import { copyButton } from "./copy.js";
import { element, find, write } from "./dom.js";
import { lookUp, questionOf } from "./lookup.js";
import { related } from "./related.js";
import { sideBySide, verdictInWords } from "./result.js";

// A worker forgets in its own tasks even where it gives 421, and may commit after a 503.
const UNFINISHED = { 421: "This worker cannot finish it.", 503: "It may not have been done, and is safe to repeat." };

const [desk, box, token, scopes, answer, result] = ["#desk", "#text", "#token", "#scopes", "#answer", "#result"].map(find);
const scopeInputs = () => [...scopes.querySelectorAll("input")];
let scopeNames = null;
let showsText = false;
let opened = null; // the question of an address, until the fields are changed
let turn = 0;

/** An answer holds for what was asked, so any change withdraws it, also while it is under way. */
function withdraw() {
  for (const node of [answer, result, find("#outcome")]) node.replaceChildren();
  find("#confirm").close();
  return ++turn;
}

function setAddress(address) {
  if ((address ?? "") !== location.hash) history.pushState(null, "", address ?? location.pathname);
}

function typedQuestion() {
  const parts = scopeInputs().map((input) => input.value);
  return questionOf(box.value, parts.some(Boolean) ? parts : null);
}

function show(found) {
  const address = addressOf(found.question);
  // An address that was opened stays as it is, or Back would lead to it again and again.
  if (!opened) setAddress(address);
  const share = address
    ? copyButton("Copy the address", "share", new URL(address, location).href)
    : element("small", "", "This text is too long to have an address.");
  const offered = actions(found, (...how) => perform(found.question, ...how));
  answer.replaceChildren(...verdictInWords(found));
  result.replaceChildren(...sideBySide(found, showsText), element("div", "actions", ...offered, share), related(found));
}

async function ask(question) {
  const own = withdraw();
  if (!question.id && !question.text.trim()) return answer.append("Enter an id or a text.");
  answer.append("Asking…");
  try {
    const found = await lookUp(question);
    if (own === turn) show(found);
  } catch (refused) {
    if (own !== turn) return;
    answer.replaceChildren(element("b", "refused", "No answer."), ` ${refused.message}`);
    if (refused.status === 401) token.focus();
  }
}

async function perform(question, request, done, isForget) {
  const own = turn;
  write("#outcome", "Waiting for the worker…");
  try {
    await request();
  } catch (refused) {
    const words = UNFINISHED[refused.status] ?? "It was not done.";
    const why = (refused.status === 421 && refused.detail) || refused.message;
    return find("#outcome").replaceChildren(element("b", "refused", words), ` ${why}`);
  }
  if (isForget) desk.dispatchEvent(new Event("forgot"));
  if (own === turn) {
    if (isForget) withdraw();
    else await ask(question);
    desk.focus(); // the button that had it is gone
  }
  write("#outcome", done);
}

function openAddress() {
  opened = questionAt(location.hash);
  if (!opened || desk.hidden) return withdraw();
  box.value = opened.id ?? opened.text;
  scopeInputs().forEach((input, place) => (input.value = opened.scope?.[place] ?? ""));
  desk.focus({ preventScroll: true });
  desk.scrollIntoView();
  ask(opened);
}

function scopeField(name) {
  const input = Object.assign(element("input", ""), { autocomplete: "off", spellcheck: false });
  input.setAttribute("autocapitalize", "off");
  return element("label", "", `Scope: ${name}`, input);
}

/** `api` is null where the worker has none. It can change when the worker is restarted. */
export function offerDesk({ api, shows_text }) {
  [desk.hidden, find("#desk-hint").hidden, showsText] = [!api, Boolean(api), shows_text];
  if (!api || JSON.stringify(api.scopes) === scopeNames) return;
  scopeNames = JSON.stringify(api.scopes);
  scopes.replaceChildren(...api.scopes.map(scopeField));
  openAddress();
}

const submit = () => ask(opened ?? typedQuestion());

find("#desk .fields").addEventListener("input", (event) => {
  if (event.target !== token) opened = null;
  withdraw();
});
find("#desk .fields").addEventListener("keydown", (event) => {
  // In the box, Shift and Enter begin a new line.
  if (event.key !== "Enter" || event.isComposing || event.shiftKey) return;
  event.preventDefault();
  submit();
});
find("#ask").addEventListener("click", submit);
addEventListener("hashchange", openAddress);
// A link to the address that is open already changes nothing, so it must be followed here.
addEventListener("click", (event) => event.target.closest("a")?.href === location.href && openAddress());
// The browser may keep a page that was left, for its Back button.
addEventListener("pagehide", () => {
  token.value = "";
  withdraw();
});

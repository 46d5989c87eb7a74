// Release and Forget. Neither can be undone, so each asks first.

import { call, segment } from "./api.js";
import { button, find, write } from "./dom.js";
import { named } from "./parts.js";

const dialog = find("#confirm");

function isConfirmed(verb, question, effect) {
  find("#confirm h2").replaceChildren(...question);
  write("#confirm p", `${effect} This cannot be undone.`);
  write("#yes", verb);
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}

/** `perform` gets the call to make, the words for its success, and whether the message is then gone. */
export function actions({ question: { id, scope }, message: { status, author } }, perform) {
  function offer(buttonId, label, verb, whom, effect, request, done) {
    const isForget = verb === "Forget";
    const node = button(label, isForget ? "forget" : "", async () => {
      if (await isConfirmed(verb, [`${verb} `, ...whom, "?"], effect)) perform(request, done, isForget);
    });
    return Object.assign(node, { id: buttonId });
  }

  if (!id) return [];
  const whom = ["message ", named(id)];
  const offered = [
    status === "duplicate" &&
      offer("release", "Release", "Release", whom,
        "It is written to the output as unique, and later copies of it will name it as their original.",
        () => call("POST", `messages/${segment(id)}/release`, { scope }),
        "The message was released."),
    offer("forget", "Forget the message", "Forget", whom,
      "The index forgets every message with this id, in every scope. What was written to the output stays there.",
      () => call("DELETE", `originals/${segment(id)}`),
      "The message was forgotten."),
    author &&
      offer("forget-author", "Forget its author", "Forget", ["the author ", named(author)],
        "The index forgets all that it holds of this author, in every scope. What was written to the output stays there.",
        () => call("DELETE", `authors/${segment(author)}`),
        "The author was forgotten."),
  ];
  return offered.filter(Boolean);
}

find("#yes").addEventListener("click", () => dialog.close("yes"));
find("#no").addEventListener("click", () => dialog.close());

// What the lists and the desk both show of a message: its id, scope and time, and its marked text.

import { addressOf } from "./address.js";
import { copyButton } from "./copy.js";
import { element, find } from "./dom.js";
import { isoTime } from "./format.js";

export const named = (name) => element("bdi", "", name);

/** `scope` has the parts of the id's scope, or is null if they are not known. */
export function link(id, scope) {
  if (find("#desk").hidden) return named(id);
  return Object.assign(element("a", "", named(id)), { href: addressOf({ id, scope }) });
}

/** `name` is the id as a link, or plain where the desk cannot open it. */
export function label(role, id, name, ...more) {
  const copy = copyButton("", "copy", id);
  copy.title = copy.ariaLabel = `Copy the id ${id.slice(0, 40)}`;
  const shown = element("span", "id cut", `${role} `, name);
  return element("div", "label", element("span", "name", shown, copy), ...more);
}

export function time(ms) {
  const iso = isoTime(ms);
  if (!iso) return "";
  return Object.assign(element("time", "", `${iso.slice(0, 10)} ${iso.slice(11, 19)} UTC`), { dateTime: iso });
}

export function facts({ time: ms, scope, author }) {
  const given = [["in ", scope], ["by ", author]].filter(([, value]) => value);
  const all = [time(ms), ...given.map(([word, value]) => element("span", "", word, named(value)))].filter(Boolean);
  return all.length ? element("div", "facts cut", ...all.flatMap((each) => [" · ", each]).slice(1)) : "";
}

/** `marks` count code points, and `tag` is "del" or "ins". */
export function post(text, className = "", marks = [], tag = "") {
  const [characters, node] = [marks.length ? [...text] : [text], element("p", className)];
  let at = 0;
  for (const [start, end] of marks) {
    node.append(characters.slice(at, start).join(""), element(tag, "", characters.slice(start, end).join("")));
    at = end;
  }
  node.append(characters.slice(at).join(""));
  node.dir = "auto";
  return node;
}

export const absent = (why) => element("p", "absent", why);

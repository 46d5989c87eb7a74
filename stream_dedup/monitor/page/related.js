// The copies and the story of a result, a page at a time.

import { call, segment } from "./api.js";
import { button, element } from "./dom.js";
import { counted } from "./format.js";
import { absent, facts, label, link, named, post } from "./parts.js";

function memberRow(role, member, scope) {
  const heading = label(role, member.id, link(member.id, scope), facts({ ...member, scope: "" }));
  return element("li", "", heading, member.text ? post(member.text) : "");
}

/** `ask` takes a cursor, and `rowsOf` the page that comes. */
function paged(id, heading, ask, rowsOf) {
  const [list, note] = [element("ol", ""), absent("Asking…")];
  let cursor = null;
  const more = button("Show more", "", async () => {
    if (more.ariaDisabled) return; // `disabled` would drop the focus
    more.ariaDisabled = "true";
    try {
      const page = await ask(cursor);
      const rows = rowsOf(page);
      list.append(...rows);
      cursor = page.next ?? null;
      if (document.activeElement === more) rows[0]?.querySelector("a").focus();
      [note.textContent, more.hidden] = [list.children.length ? "" : "None.", cursor === null];
    } catch (refused) {
      const isFinal = refused.status === 404;
      [note.textContent, more.hidden] = [(isFinal && refused.detail) || refused.message, isFinal];
    }
    more.ariaDisabled = null;
  });
  more.hidden = true;
  more.click();
  return Object.assign(element("div", "", heading, list, note, more), { id });
}

function copies(id, scope) {
  const ask = (cursor) => call("GET", `originals/${segment(id)}/copies`, { scope, cursor });
  const rowsOf = (page) => page.copies.map((each) => memberRow("copy", each, scope));
  return paged("copies", element("h3", "", "Copies of ", named(id)), ask, rowsOf);
}

function story(id, scope) {
  const size = element("span", "");
  const ask = (cursor) => call("GET", `stories/${segment(id)}`, { scope, cursor });
  function rowsOf({ messages, authors, lead, members }) {
    size.textContent = `: ${counted(messages, "message")}${authors ? ` by ${counted(authors, "author")}` : ""}`;
    return members.map((each) => memberRow(each.id === lead ? "lead" : "message", each, scope));
  }
  return paged("story", element("h3", "", "Story ", named(id), size), ask, rowsOf);
}

export function related({ question: { id, scope }, message }) {
  const { status, reason } = message;
  const isCopy = status === "duplicate" || reason === "allowed";
  const original = isCopy ? message.original?.id : id;
  const lists = [original && copies(original, scope), message.story && story(message.story, scope)];
  return element("div", "pair related", ...lists.filter(Boolean));
}

// A question is { id } or { text }, with the parts of its `scope` if it names one.
// Its address is a fragment, which a browser sends to no server.

const LONGEST = 8000; // characters; chat and mail programs cut longer links

/** Null if it would be too long. */
export function addressOf({ id, text, scope }) {
  const parts = (scope ?? []).map((part) => ["scope", part]);
  const address = `#${new URLSearchParams([id ? ["id", id] : ["text", text], ...parts])}`;
  return id || address.length <= LONGEST ? address : null;
}

export function questionAt(address) {
  const members = new URLSearchParams(address.slice(1));
  const kind = ["id", "text"].find((name) => members.get(name));
  const scope = members.has("scope") ? members.getAll("scope") : null;
  return kind ? { [kind]: members.get(kind), scope } : null;
}

// Whatever comes from a message or a reader is added as a text node, and never as markup.

export const find = (selector) => document.querySelector(selector);

export function element(name, className, ...children) {
  const node = document.createElement(name);
  node.className = className;
  node.append(...children);
  return node;
}

/** Writing the same text again would drop a selection, and make a screen reader repeat it. */
export function write(selector, text) {
  const node = find(selector);
  if (node.textContent !== text) node.textContent = text;
}

export function button(label, className, onClick) {
  const node = element("button", className, label);
  node.type = "button";
  node.addEventListener("click", onClick);
  return node;
}

// Buttons that copy a text.

import { button, write } from "./dom.js";

const SHOWN_MS = 1500;

/** Browsers keep `navigator.clipboard` from a page that comes over plain HTTP from another host. */
function copy(text) {
  const fill = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", fill);
  const isCopied = document.execCommand("copy");
  document.removeEventListener("copy", fill);
  return isCopied;
}

export function copyButton(label, className, text) {
  const node = button(label, className, (event) => {
    write("#copied", (node.dataset.said = copy(text) ? "Copied" : "Not copied"));
    setTimeout(() => {
      delete node.dataset.said;
      write("#copied", "");
    }, SHOWN_MS);
    // The focus that a pointer leaves behind would go on holding the lists.
    if (event.detail) node.blur();
  });
  return node;
}

// Opens rows that are cut short, and tells whether someone is reading the lists.

import { element, find } from "./dom.js";

const lists = find(".lists");

function setOpen(button, isOpen) {
  button.closest("li").classList.toggle("open", isOpen);
  button.setAttribute("aria-expanded", isOpen);
  button.textContent = isOpen ? "Show less" : button.dataset.offer;
}

export function expander(offer) {
  const button = element("button", "more", offer);
  button.dataset.offer = offer;
  button.setAttribute("aria-expanded", false);
  button.hidden = true;
  button.addEventListener("click", (event) => {
    const isOpen = !button.closest(".open");
    setOpen(button, isOpen);
    // The focus that a pointer leaves behind would go on holding the lists.
    if (!isOpen && event.detail) button.blur();
  });
  return button;
}

/** Only the layout knows which rows are cut, so this follows each change of rows or width. */
export function offerExpanders() {
  const isCut = (node) => node.scrollHeight > node.clientHeight + 1;
  const rows = [...lists.querySelectorAll("li:not(.open)")];
  const needs = rows.map((row) => [...row.querySelectorAll(".cut")].some(isCut));
  rows.forEach((row, place) => (row.querySelector(".more").hidden = !needs[place]));
}

/** A pressed pointer counts, since it may be the start of a click or a selection. */
export function isReading() {
  const selection = getSelection();
  return (
    lists.contains(document.activeElement) ||
    lists.querySelector(".open, ol:active") !== null ||
    (!selection.isCollapsed && selection.containsNode(lists, true))
  );
}

export function stopReading() {
  for (const button of lists.querySelectorAll(".open .more")) setOpen(button, false);
  getSelection().removeAllRanges();
  document.activeElement.blur();
}

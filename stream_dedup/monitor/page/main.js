// Polls the worker and keeps the page current.

import { find, write } from "./dom.js";
import { showFigures } from "./figures.js";
import { duration } from "./format.js";
import { ageOf, snapshotOf, whyNotLive } from "./freshness.js";
import { showLists } from "./lists.js";
import { offerQuery } from "./query.js";
import { isReading, offerExpanders, stopReading } from "./reading.js";
import { showLegend } from "./reasons.js";

const POLL_MS = 2000;
const PATIENCE_MS = 5000;
const TICK_MS = 500; // so that an age skips no second

let state = "connecting";
let isPaused = false;
// Snapshots: the last to come, the one in the figures, and the one in the lists.
let newest, shown, listed;

function showBanner(cause, age) {
  document.body.classList.toggle("stale", cause !== "");
  write("#cause", cause);
  let note = `These figures are ${duration(age)} old.`;
  if (age === null) note = "There are no figures yet.";
  else if (shown.isCutOff) note = `These figures are from when it last worked, ${duration(age)} ago.`;
  write("#age", cause && note);
}

function render() {
  if (!isPaused) shown = newest;
  const age = ageOf(shown);
  const cause = whyNotLive(state, isPaused, age);
  write("#state", state);
  find("#state").className = state;
  showBanner(cause, age);
  if (!shown) return;
  showFigures(shown.samples, cause ? age : null);
  // All of them stand still, since a change in the height of one would move the others.
  if (listed !== shown && !(listed && isReading())) {
    listed = shown;
    showLists(listed, listed.showsText);
  }
  find("#held").hidden = listed === shown;
  write("#held-age", duration(ageOf(listed)));
}

function take(view) {
  newest = snapshotOf(view);
  write("#title", view.title);
  write("#version", `version ${view.version}`);
  find("#text-hint").hidden = view.shows_text;
  find("#marks").hidden = !view.shows_text;
  offerQuery(view.api);
}

async function poll() {
  const view = await fetch("page/data", { signal: AbortSignal.timeout(PATIENCE_MS) })
    .then((response) => (response.ok ? response.json() : null))
    .catch(() => null);
  setTimeout(poll, POLL_MS);
  state = view?.state ?? "unreachable";
  if (view) take(view);
  render();
}

find("#pause").addEventListener("click", () => {
  isPaused = !isPaused;
  write("#pause", isPaused ? "Resume" : "Pause");
  render();
});
find("#follow").addEventListener("click", () => {
  stopReading();
  render();
});
addEventListener("resize", offerExpanders);
showLegend();
setInterval(render, TICK_MS);
poll();

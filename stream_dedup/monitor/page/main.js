// Polls the worker and keeps the page current.

import { fetchView } from "./api.js";
import { offerDesk } from "./desk.js";
import { find, write } from "./dom.js";
import { showFigures } from "./figures.js";
import { duration } from "./format.js";
import { ageOf, condition, snapshotOf } from "./freshness.js";
import { showLists } from "./lists.js";
import { isReading, offerExpanders, stopReading } from "./reading.js";
import { showLegend } from "./reasons.js";

const POLL_MS = 2000;
const TICK_MS = 500; // so that an age skips no second

const worker = { state: "connecting", trouble: null, isUnreachable: false };
let isPaused = false;
let forgets = 0;
// Snapshots: the last to come, the one in the figures, and the one in the lists.
let newest, shown, listed;

function showState({ state, trouble, isUnreachable }) {
  const label = isUnreachable ? "unreachable" : (trouble?.label ?? state);
  write("#state", label);
  find("#state").className = isUnreachable || (trouble && state !== "starting") ? "troubled" : state;
}

function showBanner(cause, isStale, age) {
  document.body.classList.toggle("stale", isStale);
  find("#banner").classList.toggle("shown", cause !== "");
  find("#resume").hidden = !isPaused;
  write("#cause", cause);
  let note = `These figures are ${duration(age)} old.`;
  if (age === null) note = "There are no figures yet.";
  else if (shown.isCutOff) note = `These figures are from when it last worked, ${duration(age)} ago.`;
  write("#age", isStale ? note : "");
}

function render() {
  if (!isPaused) shown = newest;
  const age = ageOf(shown);
  const { cause, isStale } = condition(worker, isPaused, shown);
  showState(worker);
  showBanner(cause, isStale, age);
  if (!shown) return;
  showFigures(shown.samples, isStale ? age : null);
  // All of them stand still, since a change in the height of one would move the others.
  if (listed !== shown && !(listed && isReading())) {
    listed = shown;
    showLists(listed);
  }
  find("#held").hidden = listed === shown;
  write("#held-age", duration(ageOf(listed)));
}

function take(view) {
  newest = snapshotOf(view);
  Object.assign(worker, { state: view.state, trouble: view.trouble });
  write("#title", view.title);
  write("#version", `version ${view.version}`);
  find("#text-hint").hidden = view.shows_text;
  find("#marks").hidden = !view.shows_text;
  offerDesk(view);
}

async function poll() {
  const before = forgets;
  const view = await fetchView();
  setTimeout(poll, POLL_MS);
  worker.isUnreachable = !view;
  if (view && before === forgets) take(view);
  render();
}

function setPaused(value) {
  isPaused = value;
  write("#pause", isPaused ? "Resume" : "Pause");
  render();
}

find("#pause").addEventListener("click", () => setPaused(!isPaused));
find("#resume").addEventListener("click", () => {
  setPaused(false);
  find("#pause").focus({ preventScroll: true });
});
find("#follow").addEventListener("click", () => {
  stopReading();
  render();
});
// Lists that stand still would go on showing what was forgotten. The next poll fills them again.
find("#desk").addEventListener("forgot", () => {
  forgets++;
  newest = { ...newest, stories: newest.stories && [], leaders: [], recent: [], changed: [] };
  listed = null;
  setPaused(false);
});
addEventListener("resize", offerExpanders);
showLegend();
setInterval(render, TICK_MS);
poll();

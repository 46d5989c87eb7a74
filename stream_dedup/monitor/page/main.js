// Polls the worker and fills the page. Whatever comes from a message is added as a text node.

import { draw } from "./chart.js";
import { differences } from "./diff.js";

const POLL_MS = 2000;
const PATIENCE_MS = 5000;
const SMOOTHING = 3; // samples that a rate is taken over
const HALTED = { disconnected: "Kafka does not answer", blocked: "a topic is missing" };

const formatter = (options) => new Intl.NumberFormat("en", options).format;
const whole = formatter({ maximumFractionDigits: 0 });
const compact = formatter({ notation: "compact", maximumFractionDigits: 1 });
const percent = formatter({ style: "percent", maximumFractionDigits: 1 });
const rate = (value) => (value < 10 ? compact(value) : whole(value));
const size = (bytes) => (bytes < 1e9 ? `${compact(bytes / 1e6)} MB` : `${compact(bytes / 1e9)} GB`);

const find = (selector) => document.querySelector(selector);

function element(name, className, ...children) {
  const node = document.createElement(name);
  node.className = className;
  node.append(...children);
  return node;
}

function showFigure(id, points, format, axisFormat, least, note) {
  find(`#${id} strong`).textContent = points.length ? format(points.at(-1)[1]) : "–";
  find(`#${id} small`).textContent = note;
  draw(find(`#${id} svg`), points, axisFormat, least);
}

function showFigures({ samples, now, state }) {
  const last = samples.at(-1);
  if (!last) return;
  const level = (name) => samples.map((sample) => [now - sample.time, sample[name]]);
  const ratio = (above, below) =>
    samples.slice(1).map((sample, place) => {
      const earlier = samples[Math.max(place + 1 - SMOOTHING, 0)];
      const gain = (name) => sample[name] - earlier[name];
      return [now - sample.time, gain(above) / (gain(below) || 1)];
    });
  const read = `${whole(last.messages)} in all, ${whole(last.dead_letters)} dead letters`;
  const found = `${whole(last.duplicates)} duplicates in all`;
  showFigure("throughput", ratio("messages", "time"), rate, compact, 2, read);
  showFigure("share", ratio("duplicates", "messages"), percent, percent, 0.1, found);
  if (state in HALTED) showFigure("lag", [], whole, compact, 10, `unknown: ${HALTED[state]}`);
  else showFigure("lag", level("lag"), whole, compact, 10, "records left to process");
  showFigure("index", level("originals"), whole, compact, 10, `${size(last.index_bytes)} on disk`);
}

function label(role, id, ...more) {
  return element("div", "label", element("span", "id", `${role} `, element("bdi", "", id)), ...more);
}

function paragraph(text, showsText) {
  if (!showsText) return "";
  if (text === null) return element("p", "absent", "Its text is not among the recent ones held.");
  const node = element("p", "", ...[text].flat());
  node.dir = "auto";
  return node;
}

function leaderRow({ id, reposts, authors, text }, most, showsText) {
  const bar = element("div", "bar");
  bar.style.width = `${(100 * reposts) / most}%`;
  const by = authors ? ` · ${whole(authors)} ${authors === 1 ? "author" : "authors"} in all` : "";
  const count = element("b", "", `${whole(reposts)} ×${by}`);
  return element("li", "", label("original", id, count), paragraph(text, showsText), bar);
}

function pairRow(pair, role, showsText) {
  let texts = [pair.original_text, pair.text];
  if (!texts.includes(null)) {
    texts = differences(...texts).map((runs, side) =>
      runs.map(({ text, differs }) => (differs ? element(side ? "ins" : "del", "", text) : text)),
    );
  }
  const { id, original, reason, similarity } = pair;
  const measure = similarity === undefined ? "" : ` ${similarity.toFixed(2)}`;
  const why = element("span", `reason ${reason}`, reason + measure);
  return element(
    "li",
    "",
    element("div", "", label("original", original), paragraph(texts[0], showsText)),
    element("div", "", label(role, id, why), paragraph(texts[1], showsText)),
  );
}

function showState(state) {
  find("#state").textContent = find("#state").className = state;
}

function show(view) {
  const { leaders, recent, changed, shows_text: showsText } = view;
  showState(view.state);
  find("#title").textContent = view.title;
  find("#version").textContent = `version ${view.version}`;
  find("#text-hint").hidden = showsText;
  showFigures(view);
  find("#leaders").replaceChildren(
    ...leaders.map((leader) => leaderRow(leader, leaders[0].reposts, showsText)),
  );
  find("#recent").replaceChildren(...recent.map((each) => pairRow(each, "duplicate", showsText)));
  find("#changed").replaceChildren(...changed.map((each) => pairRow(each, "unique", showsText)));
}

let isPaused = false;

async function poll() {
  const view = await fetch("page/data", { signal: AbortSignal.timeout(PATIENCE_MS) })
    .then((response) => response.json())
    .catch(() => null);
  setTimeout(poll, POLL_MS);
  if (!view) showState("unreachable");
  else if (isPaused) showState(view.state);
  else show(view);
}

find("#pause").addEventListener("click", (event) => {
  isPaused = !isPaused;
  event.target.textContent = isPaused ? "Resume" : "Pause";
});
poll();

// The four figures and their charts.

import { draw } from "./chart.js";
import { find, write } from "./dom.js";
import { compact, duration, percent, rate, size, whole } from "./format.js";

const SMOOTHING = 3; // samples that a rate is taken over
// A share reaches back over this many messages, so that a pause or a slow feed does not make it jump.
const SHARE_OVER = 500;
const LEAST_FOR_SHARE = 20;

/** A worker that was started again has no figures yet, and those on the page are not its own. */
function clear() {
  for (const id of ["throughput", "share", "lag", "index"]) {
    write(`#${id} strong`, "–");
    write(`#${id} small`, "");
    find(`#${id} svg`).replaceChildren();
  }
}

function rateAt(samples, place) {
  const [earlier, sample] = [samples[Math.max(place - SMOOTHING, 0)], samples[place]];
  return place ? (sample.messages - earlier.messages) / (sample.time - earlier.time) : null;
}

function shareAt(samples, place) {
  const sample = samples[place];
  const isFarEnough = (each, at) => at <= place - SMOOTHING && sample.messages - each.messages >= SHARE_OVER;
  const earlier = samples.findLast(isFarEnough) ?? samples[0];
  const messages = sample.messages - earlier.messages;
  const share = messages < LEAST_FOR_SHARE ? null : (sample.duplicates - earlier.duplicates) / messages;
  return { share, seconds: sample.time - earlier.time };
}

/** `age` is in seconds, or null while the figures are live. */
export function showFigures(samples, age) {
  const last = samples.at(-1);
  if (!last) return clear();

  /** `valueAt` gives null where the figure is not known. */
  function show(id, valueAt, format, axisFormat, least, note) {
    const points = samples.map((sample, place) => [last.time - sample.time, valueAt(place)]);
    const [, value] = points.at(-1);
    write(`#${id} strong`, value === null ? "–" : format(value));
    write(`#${id} small`, note);
    draw(find(`#${id} svg`), points, axisFormat, least, age);
  }

  const { share, seconds } = shareAt(samples, samples.length - 1);
  const read = `${whole(last.messages)} in all, ${whole(last.dead_letters)} dead letters`;
  const over = share === null ? "too few messages lately" : `over ${duration(seconds)}`;
  let left = age === null ? "records left to process" : "records were left then";
  if (last.lag === null) left = "not known to this worker";
  show("throughput", (at) => rateAt(samples, at), rate, compact, 2, read);
  show("share", (at) => shareAt(samples, at).share, percent, percent, 0.1, `${over}, ${whole(last.duplicates)} duplicates in all`);
  show("lag", (at) => samples[at].lag, whole, compact, 10, left);
  show("index", (at) => samples[at].originals, whole, compact, 10, `${size(last.index_bytes)} on disk`);
}

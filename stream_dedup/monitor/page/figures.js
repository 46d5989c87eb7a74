// The four figures and their charts.

import { draw } from "./chart.js";
import { find, write } from "./dom.js";
import { compact, percent, rate, size, whole } from "./format.js";

const SMOOTHING = 3; // samples that a rate is taken over

/** A worker that was started again has no figures yet, and those on the page are not its own. */
function clear() {
  for (const id of ["throughput", "share", "lag", "index"]) {
    write(`#${id} strong`, "–");
    write(`#${id} small`, "");
    find(`#${id} svg`).replaceChildren();
  }
}

/** `age` is in seconds, or null while the figures are live. */
export function showFigures(samples, age) {
  const last = samples.at(-1);
  if (!last) return clear();
  const level = (name) => samples.map((sample) => [last.time - sample.time, sample[name]]);
  const ratio = (above, below) =>
    samples.slice(1).map((sample, place) => {
      const earlier = samples[Math.max(place + 1 - SMOOTHING, 0)];
      const gain = (name) => sample[name] - earlier[name];
      return [last.time - sample.time, gain(above) / (gain(below) || 1)];
    });

  function show(id, points, format, axisFormat, least, note) {
    write(`#${id} strong`, points.length ? format(points.at(-1)[1]) : "–");
    write(`#${id} small`, note);
    draw(find(`#${id} svg`), points, axisFormat, least, age);
  }

  const read = `${whole(last.messages)} in all, ${whole(last.dead_letters)} dead letters`;
  const found = `${whole(last.duplicates)} duplicates in all`;
  const left = age === null ? "records left to process" : "records were left then";
  show("throughput", ratio("messages", "time"), rate, compact, 2, read);
  show("share", ratio("duplicates", "messages"), percent, percent, 0.1, found);
  show("lag", level("lag"), whole, compact, 10, left);
  show("index", level("originals"), whole, compact, 10, `${size(last.index_bytes)} on disk`);
}

// Draws one series over time.

import { duration } from "./format.js";

const AXIS_WIDTH = 38;
const AXIS_HEIGHT = 16;

function shape(name, attributes, text = "") {
  const node = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  node.textContent = text;
  return node;
}

/** The least number at or above `value` that is round, and whose half is round too. */
function roundedUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return [1, 2, 3, 4, 6, 8, 10].find((step) => step * power >= value) * power;
}

function knownRuns(points) {
  const runs = [[]];
  for (const point of points) {
    if (point[1] === null) runs.push([]);
    else runs.at(-1).push(point);
  }
  return runs.filter((run) => run.length);
}

/**
 * `points` are [seconds before the end, value], oldest first, and a null value leaves a gap.
 * `least` is the lowest top of the scale. The chart ends `age` seconds ago, or now if that is null.
 */
export function draw(svg, points, format, least, age) {
  const { width, height } = svg.getBoundingClientRect();
  const span = Math.max(30, Math.ceil((points[0]?.[0] ?? 0) / 30) * 30);
  const top = roundedUp(Math.max(least, ...points.map(([, value]) => value)));
  const x = (ago) => width - (ago / span) * (width - AXIS_WIDTH);
  const y = (value) => 4 + (1 - value / top) * (height - AXIS_HEIGHT - 4);

  const shapes = [0, top / 2, top].flatMap((level) => [
    shape("line", { class: "grid", x1: AXIS_WIDTH, x2: width, y1: y(level), y2: y(level) }),
    shape("text", { x: AXIS_WIDTH - 6, y: y(level) + 3, "text-anchor": "end" }, format(level)),
  ]);
  const length = span < 120 ? `${span} s` : `${span / 60} min`;
  const end = age === null ? "now" : `${duration(age)} ago`;
  shapes.push(shape("text", { class: "end", x: width, y: height - 2, "text-anchor": "end" }, end));
  // A narrow chart has no room for a start beside an age.
  if (age === null || width > 240) {
    const start = `${length} ${age === null ? "ago" : "earlier"}`;
    shapes.push(shape("text", { x: AXIS_WIDTH, y: height - 2 }, start));
  }
  for (const run of knownRuns(points)) {
    const line = "M" + run.map(([ago, value]) => `${x(ago)},${y(value)}`).join("L");
    const area = `${line}V${y(0)}H${x(run[0][0])}Z`;
    shapes.push(shape("path", { class: "area", d: area }), shape("path", { class: "line", d: line }));
  }
  svg.replaceChildren(...shapes);
}

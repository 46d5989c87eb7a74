// Draws one series over time.

const AXIS_WIDTH = 36;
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

/** `points` are [seconds ago, value], oldest first. `least` is the lowest top of the scale. */
export function draw(svg, points, format, least) {
  const { width, height } = svg.getBoundingClientRect();
  const span = Math.max(30, Math.ceil((points[0]?.[0] ?? 0) / 30) * 30);
  const top = roundedUp(Math.max(least, ...points.map(([, value]) => value)));
  const x = (ago) => width - (ago / span) * (width - AXIS_WIDTH);
  const y = (value) => 4 + (1 - value / top) * (height - AXIS_HEIGHT - 4);

  const shapes = [0, top / 2, top].flatMap((level) => [
    shape("line", { class: "grid", x1: AXIS_WIDTH, x2: width, y1: y(level), y2: y(level) }),
    shape("text", { x: AXIS_WIDTH - 6, y: y(level) + 3, "text-anchor": "end" }, format(level)),
  ]);
  const since = span < 120 ? `${span} s ago` : `${span / 60} min ago`;
  shapes.push(
    shape("text", { x: AXIS_WIDTH, y: height - 2 }, since),
    shape("text", { x: width, y: height - 2, "text-anchor": "end" }, "now"),
  );
  if (points.length) {
    const line = "M" + points.map(([ago, value]) => `${x(ago)},${y(value)}`).join("L");
    const area = `${line}V${y(0)}H${x(points[0][0])}Z`;
    shapes.push(shape("path", { class: "area", d: area }), shape("path", { class: "line", d: line }));
  }
  svg.replaceChildren(...shapes);
}

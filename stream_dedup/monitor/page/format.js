// Numbers and times as the page writes them.

const formatter = (options) => new Intl.NumberFormat("en", options).format;

export const whole = formatter({ maximumFractionDigits: 0 });
export const compact = formatter({ notation: "compact", maximumFractionDigits: 1 });
export const percent = formatter({ style: "percent", maximumFractionDigits: 1 });
export const rate = (value) => (value < 10 ? compact(value) : whole(value));
export const size = (bytes) =>
  bytes < 1e9 ? `${compact(bytes / 1e6)} MB` : `${compact(bytes / 1e9)} GB`;

/** Rounded down, so that only a perfect match reads 1.00. */
export const measure = (similarity) => (Math.floor(similarity * 100 + 1e-3) / 100).toFixed(2);

export function duration(seconds) {
  const [s, min, h] = [1, 60, 3600].map((unit) => Math.floor(Math.max(seconds, 0) / unit));
  if (s < 120) return `${s} s`;
  if (min < 60) return s % 60 ? `${min} min ${s % 60} s` : `${min} min`;
  return `${whole(h)} h ${min % 60} min`;
}

export const counted = (count, noun, nouns = `${noun}s`) => `${whole(count)} ${count === 1 ? noun : nouns}`;

/** Null for no time, and for one that a year of four digits cannot hold. */
export function isoTime(ms) {
  const iso = typeof ms === "number" ? new Date(ms).toJSON() : null;
  return /^(?!0000)\d{4}-/.test(iso) ? iso : null;
}

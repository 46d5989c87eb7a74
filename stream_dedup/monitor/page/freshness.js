// Decides which figures to show, how old they are, and why they are not live.

const LIVE_FOR_S = 10; // well over a sample's second and a poll's wait

const CAUSES = {
  unreachable: "The worker does not answer.",
  disconnected: "The worker has lost Kafka.",
  blocked: "The worker is blocked, because a topic that it writes is missing.",
  stalled: "The worker has stalled.",
};

/** The figures and lists of a view that has just come, with their time by this browser's clock. */
export function snapshotOf(view) {
  // Without Kafka the loop still takes samples, but they say nothing of the stream.
  const isCutOff = view.state === "disconnected" || view.state === "blocked";
  const { samples, stories, leaders, recent, changed } = (isCutOff && view.last_busy) || view;
  const takenAt = samples.length ? Date.now() - 1000 * (view.now - samples.at(-1).time) : null;
  return { samples, stories, leaders, recent, changed, takenAt, isCutOff, showsText: view.shows_text };
}

/** In seconds, or null if there are no figures. */
export const ageOf = (snapshot) => (snapshot?.takenAt ? (Date.now() - snapshot.takenAt) / 1000 : null);

/** Empty while the figures are live. */
export function whyNotLive(state, isPaused, age) {
  const causes = [CAUSES[state], isPaused && "The page is paused."].filter(Boolean).join(" ");
  return causes || (age > LIVE_FOR_S ? "The worker has sent no newer figures." : "");
}

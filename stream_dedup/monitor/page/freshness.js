// How old the figures are, and why they are not live.

const LIVE_FOR_S = 10; // well over a sample's second and a poll's wait

/** The figures and lists of a view that has just come, with their time by this browser's clock. */
export function snapshotOf(view) {
  const { samples, stories, leaders, recent, changed } = view;
  const takenAt = samples.length ? Date.now() - 1000 * (view.now - samples.at(-1).time) : null;
  return { samples, stories, leaders, recent, changed, takenAt, isCutOff: view.is_cut_off, showsText: view.shows_text };
}

/** In seconds, or null if there are no figures. */
export const ageOf = (snapshot) => (snapshot?.takenAt ? (Date.now() - snapshot.takenAt) / 1000 : null);

/** `cause` is empty while all is well. The figures can be live in spite of a cause. */
export function condition({ trouble, isUnreachable }, isPaused, snapshot) {
  const isOld = ageOf(snapshot) > LIVE_FOR_S;
  const causes = [
    isUnreachable && "The worker does not answer.",
    // A worker that gives up takes its page with it, so its last words may be all that says why.
    trouble && (isUnreachable ? `Its last report was: ${trouble.cause}` : trouble.cause),
    isPaused && "The page is paused.",
  ];
  const cause = causes.filter(Boolean).join(" ") || (isOld ? "The worker has sent no newer figures." : "");
  return { cause, isStale: Boolean(isUnreachable || isPaused || isOld || snapshot?.isCutOff) };
}

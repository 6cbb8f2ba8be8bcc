// Says why an attempt's work was lost.

/** @type {Dictionary<string>} */
export const EXPLANATIONS = {
  replaced: "The trial later took another member's checkpoint.",
  unsaved: "The attempt did this work after its last checkpoint.",
};

/**
 * Returns what lost the work of an attempt that lost some. That is its status, unless it was paused, which by
 * itself loses nothing.
 * @param {Page["report"]} report
 * @param {Trial} trial
 * @param {Span | Attempt} attempt
 */
export function causeOfLoss(report, trial, attempt) {
  if (attempt.status !== "paused") return attempt.status;
  const isAllLost =
    "lost" in attempt ? attempt.lost >= attempt.duration : attempt.lost_s >= attempt.duration_s;
  return isAllLost && attempt.attempt < (report.lastClonings.get(trial) ?? 0) ? "replaced" : "unsaved";
}

import { restartsOf } from "../charts/traces.js";
import { h } from "../dom.js";
import { withCommas } from "../format.js";
import { causeOfLoss } from "../lost_work.js";
import { badge } from "../status.js";
import { durationColumn, table } from "../table.js";
import { card, note, trialLink, truncationNote } from "../widgets.js";

const MAX_RESTARTS = 50;

/**
 * Returns a card that lists the trials' restarts, or null if they have none.
 * @param {Page["report"]} report
 * @param {import("../charts/traces.js").PlottedTrial[]} plottedTrials
 */
export function restartsCard(report, plottedTrials) {
  const restarts = plottedTrials.flatMap(({ trial, details }) =>
    restartsOf(details).map((restart) => ({ trial, ...restart })),
  );
  const shown = restarts.slice(0, MAX_RESTARTS);
  if (restarts.length === 0) return null;
  return card(
    "Restarts",
    table(
      "Restarts",
      [
        { title: "trial", cell: ({ trial }) => trialLink(trial) },
        { title: "attempt", kind: "number", cell: ({ attempt }) => attempt.attempt },
        {
          title: "from step",
          kind: "number",
          value: ({ attempt }) => attempt.start_step,
          cell: ({ attempt }) => withCommas(attempt.start_step),
        },
        { title: "world size", kind: "number", cell: ({ attempt }) => attempt.world_size },
        { title: "cause", cell: ({ cause }) => cause },
        durationColumn("lost", ({ before }) => before.lost_s),
        restarts.some(({ before }) => before.status === "paused" && before.lost_s > 0) && {
          title: "lost as",
          cell: ({ trial, before }) => before.lost_s > 0 && badge(causeOfLoss(report, trial, before)),
        },
        {
          title: "evidence",
          kind: "prose",
          cell: ({ before, attempt }) => [
            h("code", {}, before.evidence),
            attempt.warnings.map((text) => note(text)),
          ],
        },
      ],
      shown,
      { keyOf: ({ trial, attempt }) => `${trial.key} ${attempt.attempt}`, all: restarts },
    ),
    truncationNote(shown.length, restarts.length, "restarts. The CSV has them all."),
  );
}

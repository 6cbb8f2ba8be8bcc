import { h } from "./dom.js";
import { withCommas } from "./format.js";
import { groupBy } from "./lists.js";

// The symbol and the tone of each trial status, cause of lost work and verdict, in display order. A tone
// names a colour in colours.css. Several statuses share a tone, so a badge also shows the symbol and the
// name.
/** @type {Record<string, [symbol: string, tone: string]>} */
const STYLES = {
  ok: ["✓", "good"],
  stopped: ["■", "calm"],
  oom: ["▲", "warn"],
  failed: ["✕", "bad"],
  timeout: ["◔", "bad"],
  stalled: ["≡", "bad"],
  diverged: ["∞", "bad"],
  skipped: ["»", "calm"],
  cancelled: ["⊘", "calm"],
  interrupted: ["↯", "warn"],
  lost: ["?", "warn"],
  running: ["●", "busy"],
  paused: ["‖", "busy"],
  pending: ["○", "idle"],

  replaced: ["⇄", "calm"],
  unsaved: ["…", "calm"],

  broken: ["✕", "bad"],
  regressed: ["▼", "bad"],
  inconclusive: ["?", "warn"],
  improved: ["▲", "good"],
  fixed: ["✓", "good"],
  added: ["+", "calm"],
  removed: ["−", "calm"],
  missing: ["○", "idle"],
  same: ["=", "calm"],
};
const ORDER = Object.keys(STYLES);

/** @param {string} status */
export const symbolOf = (status) => STYLES[status][0];
/** @param {string} status */
export const toneOf = (status) => STYLES[status][1];
/** @param {string} status */
export const orderOf = (status) => ORDER.indexOf(status);
/** @param {string} word */
export const isStatus = (word) => ORDER.includes(word);
/** @param {string} status */
export const isFinished = (status) => !["running", "paused", "pending"].includes(status);

/**
 * Returns a coloured label for a status, with a count if one is given.
 * @param {string} status
 * @param {number} [count]
 */
export const badge = (status, count) =>
  h(
    `span.status.${toneOf(status)}`,
    {},
    h("span.sign", { "aria-hidden": true }, symbolOf(status)),
    count === undefined ? status : `${withCommas(count)} ${status}`,
  );

/**
 * Returns a trial's badge, and says so if the trial breaks a constraint.
 * @param {Trial} trial
 */
export const outcomeOf = ({ status, feasible }) => [
  badge(status),
  feasible === false && h("span.note", {}, " breaks a constraint"),
];

/**
 * Returns a label for each status among a ranked cell's repeats that do not count.
 * @param {Standing} standing
 */
export const leftOutBadges = ({ left_out }) =>
  Object.entries(left_out).map(([status, count]) => [" ", badge(status, count)]);

/**
 * Returns how often each status occurs, in display order.
 * @param {string[]} statuses
 * @returns {[status: string, count: number][]}
 */
export function countByStatus(statuses) {
  const groups = [...groupBy(statuses, (status) => status)];
  return groups.sort(([a], [b]) => orderOf(a) - orderOf(b)).map(([status, all]) => [status, all.length]);
}

import { h } from "./dom.js";
import { withCommas } from "./format.js";
import { groupBy } from "./lists.js";

// Each status and verdict has a sign and its name beside its colour, which it shares with others of its tone.
/** @type {Record<string, [sign: string, tone: string]>} */
const LOOKS = {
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
const ORDER = Object.keys(LOOKS);

/** @param {string} status */
export const signOf = (status) => LOOKS[status][0];
/** @param {string} status */
export const toneOf = (status) => LOOKS[status][1];
/** @param {string} status */
export const orderOf = (status) => ORDER.indexOf(status);
/** @param {string} status */
export const isFinished = (status) => !["running", "paused", "pending"].includes(status);

/**
 * @param {string} status
 * @param {number} [count]
 */
export const badge = (status, count) =>
  h(
    `span.status.${toneOf(status)}`,
    {},
    h("span.sign", { "aria-hidden": true }, signOf(status)),
    count === undefined ? status : `${withCommas(count)} ${status}`,
  );

/**
 * @param {string[]} statuses
 * @returns {[status: string, count: number][]}
 */
export function tally(statuses) {
  const groups = [...groupBy(statuses, (status) => status)];
  return groups.sort(([a], [b]) => orderOf(a) - orderOf(b)).map(([status, all]) => [status, all.length]);
}

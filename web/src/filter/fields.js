// The names that a filter can test.
import { distinct } from "../lists.js";

/**
 * Something that a trial has a value of. Only a field with an `axis` has its values in the spec's order.
 * @typedef {object} Field
 * @property {string} name
 * @property {(trial: Trial) => string | number | undefined} of
 * @property {string} [unit]
 * @property {import("../report.js").Axis} [axis]
 */

/**
 * Returns the fields by name. As in --where, a parameter hides a field of its name, and that hides a metric.
 * @param {Page["report"]} report
 * @returns {Map<string, Field>}
 */
export function fieldsOf(report) {
  /** @type {import("../report.js").Axis[]} */
  const axes = [
    ...distinct(report.cells.flatMap(({ example }) => Object.keys(example.params))).map((name) => ({
      name,
      of: (/** @type {Trial} */ trial) => trial.params[name],
    })),
    ...report.allAxes,
    { name: "scenario", of: (trial) => trial.scenario },
    { name: "source", of: (trial) => report.sourceOf(trial) },
    { name: "accelerator_model", of: (trial) => trial.accelerator_model },
  ];
  /** @type {Field[]} */
  const fields = [
    ...axes.map((axis) => ({ ...axis, axis })),
    { name: "trial", of: (trial) => trial.key },
    { name: "feasible", of: (trial) => trial.feasible?.toString() },
    .../** @type {const} */ ([
      "status",
      "repeat",
      "attempts",
      "exit_code",
      "signal",
      "host",
      "evidence",
      "likeness",
    ]).map((name) => ({ name, of: (/** @type {Trial} */ trial) => trial[name] })),
    ...report.overview.metrics.map(({ name, unit }) => ({
      name,
      unit,
      of: (/** @type {Trial} */ trial) => trial.metrics[name],
    })),
  ];
  return new Map(fields.toReversed().map((field) => [field.name, field]));
}

/**
 * Returns how many letters must be added, removed or replaced to turn one text into the other.
 * @param {string} one
 * @param {string} other
 */
function editDistance(one, other) {
  let row = Array.from({ length: other.length + 1 }, (_, index) => index);
  for (let i = 0; i < one.length; i++) {
    const next = [i + 1];
    for (let j = 0; j < other.length; j++)
      next.push(Math.min(next[j] + 1, row[j + 1] + 1, row[j] + Number(one[i] !== other[j])));
    row = next;
  }
  return row[other.length];
}

/**
 * Returns the name that a misspelt one most likely stands for, or undefined if none is close.
 * @param {string} misspelt
 * @param {string[]} names
 */
export function closestName(misspelt, names) {
  const distances = names.map((name) => editDistance(misspelt.toLowerCase(), name.toLowerCase()));
  const least = Math.min(...distances);
  return least <= Math.max(1, misspelt.length / 2.5)
    ? names[distances.indexOf(least)]
    : names.find((name) => name.startsWith(misspelt));
}

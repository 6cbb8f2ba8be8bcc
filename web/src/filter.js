// The filter language of the search box, which docs/report.md describes.
import { asNumber } from "./lists.js";
import { linkTo, linkToTrial } from "./route.js";

const TERM = /(?:([^\s=!<>"]+)\s*(!=|<=|>=|=|<|>)\s*)?("(?:[^"\\]|\\.)*"|\S+)/g;
const FIELDS = [
  "status",
  "scenario",
  "repeat",
  "attempts",
  "host",
  "accelerator_model",
  "evidence",
  "likeness",
];

/** @type {Record<string, (order: number) => boolean>} */
const OPERATORS = {
  "=": (order) => order === 0,
  "!=": (order) => order !== 0,
  "<": (order) => order < 0,
  "<=": (order) => order <= 0,
  ">": (order) => order > 0,
  ">=": (order) => order >= 0,
};

/** @param {string} word */
const unquoted = (word) => (/^".*"$/s.test(word) ? word.slice(1, -1).replace(/\\(.)/g, "$1") : word);

/**
 * Returns a negative number, zero or a positive number as `value` is below, equal to or above `word`, and NaN
 * if they have no order. A quoted word is text, so "3.10" does not equal 3.1.
 * @param {unknown} value
 * @param {string} word
 */
const compare = (value, word) => (String(value) === unquoted(word) ? 0 : asNumber(value) - asNumber(word));

/**
 * Returns the trials that satisfy every term of the filter. A term is a word that the trial must contain, or
 * a test such as `batch>=8`.
 * @param {Page["report"]} report
 * @param {Trial[]} trials
 * @param {string} filter
 */
export function filterTrials(report, trials, filter) {
  /** @type {(trial: Trial, name: string) => unknown} */
  const lookUp = (trial, name) =>
    trial.params[name] ??
    (FIELDS.includes(name)
      ? Reflect.get(trial, name)
      : name === "source"
        ? report.sourceOf(trial)
        : trial.metrics[name]);
  /** @param {Trial} trial */
  const textOf = (trial) =>
    [trial.key, trial.status, trial.scenario, trial.host, trial.evidence, ...Object.values(trial.params)]
      .join("\n")
      .toLowerCase();

  return [...filter.matchAll(TERM)].reduce((found, [, name, operator, word]) => {
    const wanted = unquoted(word);
    return found.filter((trial) =>
      name
        ? OPERATORS[operator](compare(lookUp(trial, name), word))
        : textOf(trial).includes(wanted.toLowerCase()),
    );
  }, trials);
}

/**
 * Returns a filter that selects the trials with the same value as this one on every axis.
 * @param {Page["report"]} report
 * @param {Trial} trial
 */
function filterForCell(report, trial) {
  return report.axes
    .filter(({ name }) => /^[^\s=!<>"(]+$/.test(name))
    .flatMap((axis) => {
      const value = axis.of(trial);
      if (value === undefined) return [];
      const isBare = /^[^\s"=]+$/.test(value) && Number.isNaN(asNumber(value));
      return `${axis.name}=${isBare ? value : `"${value.replace(/["\\]/g, "\\$&")}"`}`;
    })
    .join(" ");
}

/**
 * Returns a link to the cell's only trial, or to the list of its trials.
 * @param {Page["report"]} report
 * @param {{trials: Trial[], example: Trial}} cell
 */
export const linkToCell = (report, { trials, example }) =>
  trials.length === 1 ? linkToTrial(example) : linkTo("trials", { filter: filterForCell(report, example) });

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
const TESTS = {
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
 * NaN if they have no order. In quotes, "3.10" is text, and so is not 3.1.
 * @param {unknown} value
 * @param {string} word
 */
const orderBetween = (value, word) =>
  String(value) === unquoted(word) ? 0 : asNumber(value) - asNumber(word);

/**
 * The trials that satisfy every term: a word that they contain, or a test such as `batch>=8`.
 * @param {Page["report"]} report
 * @param {Trial[]} trials
 * @param {string} filter
 */
export function matching(report, trials, filter) {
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
        ? TESTS[operator](orderBetween(lookUp(trial, name), word))
        : textOf(trial).includes(wanted.toLowerCase()),
    );
  }, trials);
}

/**
 * A filter for the trials that are on all the axes where this one is.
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
 * @param {Page["report"]} report
 * @param {{trials: Trial[], example: Trial}} cell
 */
export const linkToCell = (report, { trials, example }) =>
  trials.length === 1 ? linkToTrial(example) : linkTo("trials", { filter: filterForCell(report, example) });

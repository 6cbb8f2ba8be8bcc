// Decides which values pass one test of a filter, such as `batch>=8`.
import { formatParameter, quantity } from "../format.js";
import { asNumber, distinct } from "../lists.js";
import { shortened } from "../shorten.js";
import { compareVersions, isVersion } from "../value_order.js";
import { parseQuantity } from "./quantities.js";

/** @typedef {import("./fields.js").Field} Field */
/** @typedef {import("./terms.js").Term} Term */
/** @typedef {ReturnType<Field["of"]>} Value */
/**
 * A test that is not understood has a `problem` and no `passes`. A `hint` says how it was understood.
 * @typedef {{passes?: (value: Value) => boolean, problem?: string, hint?: string}} Test
 */

const MAX_LISTED = 8;
const NO_VALUE = /^(null|none|–|~)$/i;

/** @type {Record<string, (difference: number) => boolean>} */
const ORDERINGS = {
  "<": (difference) => difference < 0,
  "<=": (difference) => difference <= 0,
  ">": (difference) => difference > 0,
  ">=": (difference) => difference >= 0,
};

/** @param {Value[]} values */
function listOf(values) {
  const given = values.filter((value) => value !== undefined);
  const listed = given.slice(0, MAX_LISTED).map((value) => shortened(String(value), 40));
  return listed.join(", ") + (given.length > MAX_LISTED ? ` and ${given.length - MAX_LISTED} more` : "");
}

/** @type {(field: Field, word: string) => string} */
const notANumber = ({ name, unit }, word) =>
  `${name} is a number${unit ? ` in ${unit}` : " with no unit"}, and '${word}' is not.`;

/**
 * Returns those of the field's values that the word stands for. Its exact spelling comes first.
 * @param {Field} field
 * @param {Value[]} values
 * @param {Term} term
 * @param {boolean} areVersions
 */
function valuesNamed({ name, unit, axis }, values, { word, isQuoted }, areVersions) {
  const number = areVersions || (isQuoted && axis) ? NaN : parseQuantity(word, unit);
  /** @type {((value: Value) => boolean)[]} */
  const readings = [
    (value) => name === "trial" && !axis && String(value).startsWith(word.toLowerCase()),
    (value) => Number.isNaN(number) && value === word,
    (value) => value === undefined && !isQuoted && NO_VALUE.test(word),
    // A table shows a metric rounded, so all that it shows alike are equal.
    (value) =>
      typeof value === "number"
        ? quantity(value, unit) === quantity(number, unit)
        : asNumber(value) === number,
    (value) => typeof value === "string" && formatParameter(value).toLowerCase() === word.toLowerCase(),
    // The page leaves out the folders that all sources share.
    (value) => name === "source" && word.endsWith(`/${value}`),
  ];
  return readings.map((reading) => values.filter(reading)).find((found) => found.length > 0) ?? [];
}

/**
 * @param {Page["report"]} report
 * @param {Field} field
 * @param {Term} term
 * @returns {Test}
 */
function equalityTest(report, field, term) {
  const order = field.axis && report.orderOf(field.axis);
  const values = order?.values ?? distinct(report.trials.map(field.of));
  const named = new Set(valuesNamed(field, values, term, order?.kind === "version"));
  const passes = (/** @type {Value} */ value) => named.has(value) === (term.operator === "=");
  if (named.size > 0 || NO_VALUE.test(term.word)) return { passes };
  if (values.some((value) => typeof value === "number")) {
    const isNumber = !Number.isNaN(parseQuantity(term.word, field.unit));
    return isNumber ? { passes } : { problem: notANumber(field, term.word) };
  }
  const known = listOf(values);
  return {
    passes,
    hint: `No trial has ${field.name}=${term.word}.${known && ` It has the values ${known}.`}`,
  };
}

/**
 * @param {Page["report"]} report
 * @param {Field} field
 * @param {Term} term
 * @returns {Test}
 */
function orderingTest(report, field, { operator = "", word }) {
  const { name, unit, axis } = field;
  const holds = ORDERINGS[operator];
  const order = axis && report.orderOf(axis);
  if (order?.kind === "version") {
    if (!isVersion(word)) return { problem: `${name} is a version, and '${word}' is not.` };
    return {
      passes: (value) => value !== undefined && holds(compareVersions(String(value), word)),
      hint: `${name} is ordered as a version: ${listOf(order.values)}.`,
    };
  }
  const position = order?.kind === "spec" ? order.positions.get(word) : undefined;
  if (order && position !== undefined) {
    return {
      passes: (value) => value !== undefined && holds(Number(order.positions.get(String(value))) - position),
      hint: `${name} is ordered as in the spec: ${listOf(order.values)}.`,
    };
  }
  const given = report.trials.map(field.of).filter((value) => value !== undefined);
  if (given.length > 0 && given.every((value) => Number.isNaN(asNumber(value)) && value !== "NaN")) {
    const known = order && `'${word}' has no place among the values of ${name}: ${listOf(order.values)}.`;
    return { problem: known ?? `${name} has no order, so it takes only = and !=.` };
  }
  const number = parseQuantity(word, unit);
  if (Number.isNaN(number)) return { problem: notANumber(field, word) };
  return { passes: (value) => holds(asNumber(value) === number ? 0 : asNumber(value) - number) };
}

/**
 * @param {Page["report"]} report
 * @param {Field} field
 * @param {Term} term
 * @returns {Test}
 */
export function testOf(report, field, term) {
  if (!term.word && !term.isQuoted) return { problem: `'${term.text}' needs a value.` };
  return (Object.hasOwn(ORDERINGS, term.operator ?? "") ? orderingTest : equalityTest)(report, field, term);
}

// The axes of parallel coordinates. Each places a value between 0 and 1, and turns a range into a filter's tests.
import { testText } from "../filter/terms.js";
import { formatParameter } from "../format.js";
import { asNumber, extent, suitsLogScale } from "../lists.js";
import { shortenedApart } from "../shorten.js";
import { tickTexts, tickValues } from "./axes.js";

/**
 * @typedef {object} Dimension
 * @property {string} name
 * @property {string} title
 * @property {(trial: Trial) => number} placeOf returns NaN if the trial has no value
 * @property {{y: number, label: string}[]} ticks
 * @property {(low: number, high: number) => string[]} testsFor
 */

const MAX_CATEGORY_TICKS = 16;
const MAX_NUMBERS_AS_CATEGORIES = 8;

/**
 * @param {import("../report.js").Axis} axis
 * @param {string[]} values in order
 * @returns {Dimension}
 */
function categoryDimension({ name, of }, values) {
  const places = new Map(
    values.map((value, i) => [value, values.length > 1 ? i / (values.length - 1) : 0.5]),
  );
  const labels = shortenedApart(values.map(formatParameter), 16);
  const stride = Math.ceil(values.length / MAX_CATEGORY_TICKS);
  return {
    name,
    title: name,
    placeOf: (trial) => (of(trial) === undefined ? NaN : Number(places.get(String(of(trial))))),
    ticks: [...places.values()].map((y, i) => ({ y, label: labels[i] })).filter((_, i) => i % stride === 0),
    testsFor(low, high) {
      const inside = [...places].filter(([, y]) => y >= low && y <= high).map(([value]) => value);
      if (inside.length < 2) return inside.map((value) => testText(name, "=", value));
      return [testText(name, ">=", inside[0]), testText(name, "<=", inside.at(-1))];
    },
  };
}

/**
 * @param {Metric} metric
 * @param {(trial: Trial) => number} valueOf
 * @param {Trial[]} trials
 * @param {boolean} [isLog] by default, whether the values suit it
 * @returns {Dimension}
 */
export function numberDimension({ name, unit }, valueOf, trials, isLog = suitsLogScale(trials.map(valueOf))) {
  const [min, max] = extent(trials.map(valueOf));
  const [forth, back] = isLog ? [Math.log, Math.exp] : [Number, Number];
  // Halves keep the distance between the largest numbers finite.
  const [start, length] = [forth(min) / 2, forth(max) / 2 - forth(min) / 2];
  const place = (/** @type {number} */ value) => (length > 0 ? (forth(value) / 2 - start) / length : 0.5);
  const valueAt = (/** @type {number} */ y) => back(2 * (start + y * length));
  /** @param {number} y */
  const roundValueAt = (y) => {
    const digits = Math.log10(Math.abs(valueAt(y) / (valueAt(y + 0.01) - valueAt(y))));
    return Number(valueAt(y).toPrecision(Math.min(17, Math.max(2, Math.ceil(digits || 0) + 1))));
  };
  const ticks =
    max > min ? tickValues({ min, max, maxTicks: 7, unit, isLog }) : [min].filter(Number.isFinite);
  return {
    name,
    title: isLog ? `${name} (log)` : name,
    placeOf: (trial) => (Number.isFinite(valueOf(trial)) ? place(valueOf(trial)) : NaN),
    ticks: tickTexts(ticks, unit).map((label, index) => ({ y: place(ticks[index]), label })),
    // A range that reaches an end of the axis is open there, so that rounding cannot leave that value out.
    testsFor: (low, high) =>
      length > 0
        ? [
            ...(low > 0 ? [testText(name, ">=", roundValueAt(low))] : []),
            ...(high < 1 ? [testText(name, "<=", roundValueAt(high))] : []),
          ]
        : [],
  };
}

/**
 * @param {Page["report"]} report
 * @param {import("../report.js").Axis} axis
 * @param {Trial[]} trials
 */
export function axisDimension(report, axis, trials) {
  const { kind, values } = report.orderOf(axis);
  const given = values.filter((value) => value !== undefined);
  if (kind !== "number" || given.length <= MAX_NUMBERS_AS_CATEGORIES) return categoryDimension(axis, given);
  const scale = report.overview.domains.find(({ name }) => name === axis.name)?.scale;
  const isLog = scale === "linear" ? false : scale === "logarithmic" ? true : undefined;
  return numberDimension({ name: axis.name, unit: "" }, (trial) => asNumber(axis.of(trial)), trials, isLog);
}

import { BYTES_IN, formatNumber, quantity, SECONDS_IN } from "../format.js";
import { shortened, shortenedApart } from "../shorten.js";
import { colour } from "../theme.js";

const ROUND_TIMES = [
  1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400, 21600, 43200, 86400,
];

/**
 * Returns the first number in the series 1, 2, 5, 10, 20 and so on that is at least `minStep`.
 * @param {number} minStep
 */
function roundStep(minStep) {
  const power = 10 ** Math.floor(Math.log10(minStep));
  return power * ([1, 2, 5].find((factor) => power * factor >= minStep) ?? 10);
}

/**
 * Returns a distance between ticks that is round once it is formatted in its unit, such as 15 minutes or 256
 * MiB.
 * @param {number} minStep
 * @param {string} unit
 */
function roundStepFor(minStep, unit) {
  const [seconds, bytes] = [Number(SECONDS_IN[unit]), Number(BYTES_IN[unit])];
  if (bytes) return 2 ** Math.ceil(Math.log2(minStep * bytes)) / bytes;
  if (!seconds || minStep * seconds < 1) return roundStep(minStep);
  return (
    (ROUND_TIMES.find((time) => time >= minStep * seconds) ??
      86400 * roundStep((minStep * seconds) / 86400)) / seconds
  );
}

/**
 * Returns the multiples of `step` from `min` to `max`, but no more than 50.
 * @param {number} min
 * @param {number} max
 * @param {number} step
 */
function multiples(min, max, step) {
  const first = Math.ceil(min / step - 1e-9);
  const length = Math.min(50, Math.floor(max / step + 1e-9) - first + 1);
  return Array.from({ length }, (_, index) => (first + index) * step);
}

/**
 * @param {number} min
 * @param {number} max
 * @param {number} maxTicks
 */
function logTicks(min, max, maxTicks) {
  const [low, high] = [Math.log10(min), Math.log10(max)];
  const factors = 3 * (high - low) <= maxTicks ? [1, 2, 5] : [1];
  return multiples(low - 1, high, Math.ceil((high - low) / maxTicks))
    .flatMap((power) => factors.map((factor) => factor * 10 ** power))
    .filter((value) => value >= min * 0.999 && value <= max * 1.001);
}

/** @param {string} title */
const commonOptions = (title) => ({
  title: { display: title !== "", text: shortened(title, 60) },
  grid: { color: colour("grid"), borderColor: colour("line"), tickColor: colour("line"), tickLength: 5 },
});

/**
 * Returns about `maxTicks` round values from `min` to `max`.
 * @param {{min: number, max: number, maxTicks: number, unit: string, isLog: boolean, isWhole?: boolean}} axis
 */
export function tickValues({ min, max, maxTicks, unit, isLog, isWhole }) {
  const step = roundStepFor((max - min) / maxTicks, unit);
  const decades = isLog ? logTicks(min, max, maxTicks + 1) : [];
  return decades.length > (max > 10 * min ? 1 : 2)
    ? decades
    : multiples(min, max, isWhole ? Math.max(1, step) : step);
}

/**
 * Returns the labels of an axis's ticks. They have more digits than usual if some would else look the same.
 * @param {number[]} values
 * @param {string} unit
 */
export function tickTexts(values, unit) {
  let texts = values.map((value) =>
    unit ? quantity(value, unit) : formatNumber(value, Number.isInteger(value) ? 4 : 8),
  );
  // Beside "1e+20", a tick reads better as "1e+10" than as "10,000,000,000".
  if (!unit && texts.some((text) => text.includes("e+")))
    texts = texts.map((text, index) => (text.includes(",") ? values[index].toExponential() : text));
  for (let digits = 4; digits <= 17 && new Set(texts).size < texts.length; digits++)
    texts = values.map((value) => `${formatNumber(value, digits)} ${unit}`.trim());
  return texts;
}

/**
 * Returns the Chart.js options for a numeric axis whose ticks are round numbers.
 * @param {string} title
 * @param {{unit?: string, isLog?: boolean, isWhole?: boolean, margin?: number} & ChartPart} options any others are passed to Chart.js
 */
export function numberAxis(
  title,
  { unit = "", isLog = false, isWhole = false, margin = 0.05, ...more } = {},
) {
  /** @param {ChartPart} scale */
  const afterBuildTicks = (scale) => {
    const { min, max } = scale;
    const maxTicks = Math.max(3, scale.isHorizontal() ? scale.maxWidth / 90 : scale.maxHeight / 34);
    const values = tickValues({ min, max, maxTicks, unit, isLog, isWhole });
    scale.ticks = tickTexts(values, unit).map((text, index) => ({ value: values[index], text }));
  };
  /** @type {(value: number, index: number, ticks: {text: string}[]) => string | undefined} */
  const callback = (_, index, ticks) => ticks[index].text;
  return {
    ...commonOptions(!isLog ? title : title ? `${title} (log scale)` : "log scale"),
    type: isLog ? "logarithmic" : "linear",
    bounds: "data",
    afterBuildTicks,
    ticks: { callback, maxRotation: 0, padding: 4 },
    afterDataLimits: (/** @type {ChartPart} */ scale) => widen(scale, isLog, margin),
    ...more,
  };
}

/**
 * Adds a margin around the data. An axis whose values are not negative is not extended below zero.
 * @param {ChartPart} scale
 * @param {boolean} isLog
 * @param {number} margin
 */
function widen(scale, isLog, margin) {
  // A diverging loss can be so large that the margin overflows to Infinity, on which Chart.js loops for ever.
  const bounded = (/** @type {number} */ value) => Math.min(1e305, Math.max(isLog ? 1e-305 : -1e305, value));
  const [min, max] = [scale.min, scale.max].map(bounded);
  const [factor, room] = [max ** margin / min ** margin, (max - min) * margin];
  scale.min = bounded(isLog ? min / factor : min >= 0 ? Math.max(0, min - room) : min - room);
  scale.max = bounded(isLog ? max * factor : max + room);
}

/**
 * Returns the Chart.js options for an axis of categories. A point must give its category as an index in a
 * string, because two categories may have the same name.
 * @param {string} title
 * @param {string[]} names
 * @param {ChartPart} more
 */
export function categoryAxis(title, names, more = {}) {
  const base = commonOptions(title);
  /** @type {Map<number, string[]>} */
  const namesByRoom = new Map();
  /** @type {(this: ChartPart, position: number) => string | undefined} */
  const callback = function (position) {
    const room = this.isHorizontal() ? 24 : Math.max(8, Math.floor(this.maxWidth / 6.5));
    if (!namesByRoom.has(room)) {
      // If "model=bert batch=8" does not fit, "bert, 8" says more than its first half would.
      const values = names.map((name) => name.replace(/^[\w.]+=/, "").replace(/ [\w.]+=/g, ", "));
      namesByRoom.set(room, shortenedApart(names.some((name) => name.length > room) ? values : names, room));
    }
    return namesByRoom.get(room)?.[position];
  };
  return {
    ...base,
    type: "category",
    labels: names.map((_, position) => String(position)),
    offset: true,
    grid: { ...base.grid, display: false },
    ticks: { callback, color: colour("text") },
    ...more,
  };
}

import { BYTES_IN, plain, quantity, SECONDS_IN, shortened } from "../format.js";
import { colour } from "../theme.js";

const ROUND_TIMES = [
  1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400, 21600, 43200, 86400,
];

/**
 * The first of 1, 2, 5, 10, 20 and so on that is at least `least`.
 * @param {number} least
 */
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((factor) => power * factor >= least) ?? 10);
}

/**
 * One that is round as it will be written: 15 minutes, 256 MiB.
 * @param {number} least
 * @param {string} unit
 */
function stepIn(least, unit) {
  const [seconds, bytes] = [Number(SECONDS_IN[unit]), Number(BYTES_IN[unit])];
  if (bytes) return 2 ** Math.ceil(Math.log2(least * bytes)) / bytes;
  if (!seconds || least * seconds < 1) return roundStep(least);
  return (
    (ROUND_TIMES.find((time) => time >= least * seconds) ?? 86400 * roundStep((least * seconds) / 86400)) /
    seconds
  );
}

/**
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
 * @param {number} most
 */
function logTicks(min, max, most) {
  const [low, high] = [Math.log10(min), Math.log10(max)];
  const factors = 3 * (high - low) <= most ? [1, 2, 5] : [1];
  return multiples(low - 1, high, Math.ceil((high - low) / most))
    .flatMap((power) => factors.map((factor) => factor * 10 ** power))
    .filter((value) => value >= min * 0.999 && value <= max * 1.001);
}

/** @param {string} title */
const frame = (title) => ({
  title: { display: title !== "", text: shortened(title, 60) },
  grid: { color: colour("grid"), borderColor: colour("line"), tickColor: colour("line"), tickLength: 5 },
});

/**
 * @param {string} title
 * @param {{unit?: string, isLog?: boolean, isWhole?: boolean, margin?: number} & ChartPart} options the rest go to Chart.js
 */
export function numberAxis(
  title,
  { unit = "", isLog = false, isWhole = false, margin = 0.05, ...more } = {},
) {
  /** @param {ChartPart} scale */
  const afterBuildTicks = (scale) => {
    const { min, max } = scale;
    const most = Math.max(3, scale.isHorizontal() ? scale.maxWidth / 90 : scale.maxHeight / 34);
    const step = stepIn((max - min) / most, unit);
    const decades = isLog ? logTicks(min, max, most + 1) : [];
    const values = decades.length > 2 ? decades : multiples(min, max, isWhole ? Math.max(1, step) : step);
    scale.ticks = values.map((value) => ({ value }));
  };
  /** @type {(value: number) => string} */
  const callback = (value) => (unit ? quantity(value, unit) : plain(value, Number.isInteger(value) ? 4 : 8));
  return {
    ...frame(!isLog ? title : title ? `${title} (log scale)` : "log scale"),
    type: isLog ? "logarithmic" : "linear",
    bounds: "data",
    afterBuildTicks,
    ticks: { callback, maxRotation: 0, padding: 4 },
    afterDataLimits: (/** @type {ChartPart} */ scale) => widen(scale, isLog, margin),
    ...more,
  };
}

/**
 * Leaves room around the data, but never across zero.
 * @param {ChartPart} scale
 * @param {boolean} isLog
 * @param {number} margin
 */
function widen(scale, isLog, margin) {
  // A loss that diverges can near the largest number, and Chart.js never stops counting ticks up to Infinity.
  const bounded = (/** @type {number} */ value) => Math.min(1e305, Math.max(isLog ? 1e-305 : -1e305, value));
  const [min, max] = [scale.min, scale.max].map(bounded);
  const [factor, room] = [max ** margin / min ** margin, (max - min) * margin];
  scale.min = bounded(isLog ? min / factor : min >= 0 ? Math.max(0, min - room) : min - room);
  scale.max = bounded(isLog ? max * factor : max + room);
}

/**
 * Points name a category by its position, since two may well read the same.
 * @param {string} title
 * @param {string[]} names
 * @param {ChartPart} more
 */
export function categoryAxis(title, names, more = {}) {
  const base = frame(title);
  /** @type {(this: ChartPart, position: number) => string} */
  const callback = function (position) {
    const [name, room] = [names[position], this.isHorizontal() ? 24 : Math.floor(this.maxWidth / 6.5)];
    // The values of "model=bert batch=8" say more than its first half does.
    return shortened(
      name.length > room ? name.replace(/^[\w.]+=/, "").replace(/ [\w.]+=/g, ", ") : name,
      room,
    );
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

// Formats numbers for display. They are rounded as in the terminal's tables.

/** @type {Dictionary<number>} */
export const SECONDS_IN = { ns: 1e-9, us: 1e-6, µs: 1e-6, ms: 1e-3, s: 1, min: 60, h: 3600 };
/** @type {Dictionary<number>} */
export const BYTES_IN = { bytes: 1, "bytes/s": 1, B: 1, KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30 };

/** @param {number} number */
export const withCommas = (number) => number.toLocaleString("en");

/**
 * @param {number} count
 * @param {string} noun
 */
export const countOf = (count, noun) => `${withCommas(count)} ${noun}${count === 1 ? "" : "s"}`;

/**
 * Formats a number to `digits` significant digits, or to a whole number if that has more.
 * @param {number} number
 */
export function formatNumber(number, digits = 4) {
  const size = Math.abs(number);
  if (!Number.isFinite(number)) return String(number);
  if (size >= 1e12 || (size < 1e-4 && size > 0)) return Number(number.toPrecision(digits)).toExponential();
  return size >= 10 ** (digits - 1)
    ? withCommas(Math.round(number))
    : String(Number(number.toPrecision(digits)));
}

/**
 * Formats a duration, such as "250 ms" or "1h 30m".
 * @param {number} time in seconds
 */
export function duration(time) {
  const size = Math.abs(time);
  if (size >= 59.95) {
    const [large, small, names] =
      size < 3599.5 ? [60, 1, "ms"] : size < 86370 ? [3600, 60, "hm"] : [86400, 3600, "dh"];
    const whole = Math.round(size / small) * small;
    const rest = (whole % large) / small;
    return `${time < 0 ? "-" : ""}${Math.floor(whole / large)}${names[0]}${rest ? ` ${rest}${names[1]}` : ""}`;
  }
  const unit =
    ["s", "ms", "µs"].find((name) => size === 0 || size >= 0.9995 * Number(SECONDS_IN[name])) ?? "ns";
  return `${formatNumber(time / Number(SECONDS_IN[unit]), 3)} ${unit}`;
}

/** @param {number} count */
export function bytes(count) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1, Math.abs(count))) / 10));
  return `${formatNumber(count / 1024 ** power, 3)} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

/**
 * Formats a value with its unit. Times and sizes are converted to the unit that reads best.
 * @param {number | string | null | undefined} value
 * @param {string} unit
 */
export function quantity(value, unit = "") {
  if (typeof value !== "number") return value ?? "";
  if (!Number.isFinite(value)) return String(value);
  if (Object.hasOwn(SECONDS_IN, unit)) return duration(value * Number(SECONDS_IN[unit]));
  if (Object.hasOwn(BYTES_IN, unit))
    return bytes(value * Number(BYTES_IN[unit])) + (unit.endsWith("/s") ? "/s" : "");
  return formatNumber(value) + (["", "%", "×"].includes(unit) ? "" : " ") + unit;
}

/**
 * Formats the half-width of a confidence interval, or returns "" if there is none.
 * @param {Statistic} statistic
 * @param {string} unit
 */
export const marginOf = ({ margin }, unit) =>
  margin > 0 ? `± ${quantity(Number(margin.toPrecision(2)), unit)}` : "";

/** @param {Estimate} estimate */
export function ratio({ value, error }) {
  const decimals = value >= 100 ? 0 : value >= 0.1 ? 2 : 4;
  return `${value.toFixed(decimals)}×${error > 0 ? ` ± ${error.toFixed(decimals)}` : ""}`;
}

/** @param {number} share */
const signedPercent = (share, decimals = 1) => `${share > 0 ? "+" : ""}${(100 * share).toFixed(decimals)}%`;

/**
 * Formats a relative change. A change from 0 is infinite, and so arrives as a string.
 * @param {number | string} change
 */
export function relativeChange(change) {
  if (typeof change !== "number") return `${Number(change) > 0 ? "up" : "down"} from 0`;
  return signedPercent(change, change !== 0 && Math.abs(change) < 0.001 ? 4 : 1);
}

/** @type {Intl.DateTimeFormatOptions} */
const LOCAL_TIME = {
  year: "numeric",
  month: "short",
  day: "numeric",
  hour: "numeric",
  minute: "2-digit",
  timeZoneName: "short",
};

/**
 * Formats a time in the reader's own zone, which it names.
 * @param {number} time in seconds since 1970
 */
export const dateAndTime = (time) => new Date(time * 1000).toLocaleString(undefined, LOCAL_TIME);

/**
 * Returns a name for each time, which is the same in every time zone. It has the time of day only where the
 * dates would not tell the times apart.
 * @param {number[]} times in seconds since 1970
 */
export function namesOfTimes(times) {
  const stamps = times.map((time) => new Date(time * 1000).toISOString().replace("T", " "));
  const count = new Set(stamps).size;
  const length = [10, 16, 19].find((end) => new Set(stamps.map((each) => each.slice(0, end))).size === count);
  return stamps.map((stamp) => stamp.slice(0, length ?? 23) + (length === 10 ? "" : " UTC"));
}

/**
 * Returns a parameter's value as the spec spells it. Only a fraction of 15 digits or more is rounded, since
 * that is usually the result of arithmetic.
 * @param {string | undefined} spelling
 */
export function formatParameter(spelling) {
  if (spelling === undefined) return "–";
  const digits = /^-?(\d+\.\d+)(e-?\d+)?$/.exec(spelling)?.[1].replace(".", "").replace(/^0+/, "") ?? "";
  return digits.length >= 15 ? formatNumber(Number(spelling), 8) : spelling || '""';
}

// Reads numbers as the page and the terminal print them.
import { BYTES_IN, SECONDS_IN } from "../format.js";

const NUMBER = /^([-+]?(?:(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?)\s*(.*)$/is;

/** @type {Dictionary<number>[]} */
const SCALES = [
  { ...SECONDS_IN, μs: 1e-6, m: 60, d: 86400 },
  { ...BYTES_IN, TiB: 2 ** 40 },
];

/**
 * Returns how many of the unit `to` make one of the unit `from`, or NaN if they measure different things.
 * @param {string} from
 * @param {string} to
 */
function factorBetween(from, to) {
  if (from === "" || from.toLowerCase() === to.toLowerCase()) return 1;
  const plain = (to.endsWith("/s") ? from.replace(/\/s$/, "") : from).toLowerCase();
  const scale = SCALES.find((units) => Object.hasOwn(units, to)) ?? {};
  const [, size] = Object.entries(scale).find(([name]) => name.toLowerCase() === plain) ?? [];
  return Number(size) / Number(scale[to]);
}

/**
 * Returns the number that a text such as "1,024", "10ms", "1.5 GiB" or "1h 30m" stands for in the given unit,
 * or NaN if it stands for none.
 * @param {string} text
 * @returns {number}
 */
export function parseQuantity(text, unit = "") {
  const [, first, second] = /^(\d+[dhm])\s*(\d+[hms])$/.exec(text) ?? [];
  if (first) return parseQuantity(first, unit) + parseQuantity(second, unit);
  if (/^-?inf(inity)?$/i.test(text)) return text.startsWith("-") ? -Infinity : Infinity;
  const [, digits, suffix] = NUMBER.exec(text) ?? [];
  if (!digits) return NaN;
  const [number, factor] = [Number(digits.replaceAll(",", "")), factorBetween(suffix, unit)];
  return factor === 1 ? number : Number((number * factor).toPrecision(15));
}

// Decides the order of a parameter's values, which tables, charts and filters all follow.
import { asNumber, sortedBy } from "./lists.js";

/** @param {string | undefined} value */
const isNumber = (value) => !Number.isNaN(asNumber(value));

/** @param {string} text */
export const isVersion = (text) => /^v?\d+(\.\d+)*$/.test(text);

/**
 * Returns a negative number, zero or a positive number as version `a` is before, equal to or after `b`.
 * @param {string} a
 * @param {string} b
 */
export function compareVersions(a, b) {
  const [one, other] = [a, b].map((text) => text.replace("v", "").split(".").map(Number));
  const length = Math.max(one.length, other.length);
  return Array.from({ length }, (_, i) => (one[i] ?? 0) - (other[i] ?? 0)).find(Boolean) ?? 0;
}

/**
 * Returns true if the values are versions, among which 3.10 comes after 3.9.
 * @param {string} name
 * @param {string[]} values in the spec's order
 * @param {boolean} isText
 */
function areVersions(name, values, isText) {
  if (!values.every(isVersion) || !values.some((value) => value.includes("."))) return false;
  if (/(^|_)(python|cuda|torch|version)$/i.test(name) || !values.every(isNumber)) return true;
  if (values.some((value) => /\.0\d/.test(value))) return false;
  if (isText && values.some((value) => Number(value) >= 1)) return true;
  // Nobody would write the numbers 3.9 and 3.1 as the list 3.9, 3.10.
  const pairs = values.slice(1).map((value, index) => [values[index], value]);
  return (
    pairs.every(([a, b]) => compareVersions(a, b) < 0) &&
    pairs.some(([a, b]) => Number(a) >= 1 && Number(a) > Number(b) && b.endsWith("0"))
  );
}

/** The values of one parameter. Numbers and versions ascend, and all others keep their place in the spec. */
export class ValueOrder {
  /**
   * @param {string} name
   * @param {(string | undefined)[]} values each once, in the spec's order
   * @param {boolean} isText whether the spec gives some of them as text
   */
  constructor(name, values, isText) {
    const given = values.filter((value) => value !== undefined);
    /** @type {"version" | "number" | "spec"} */
    this.kind = areVersions(name, given, isText) ? "version" : given.every(isNumber) ? "number" : "spec";
    const ascending = new Set(
      this.kind === "version" ? given.toSorted(compareVersions) : sortedBy(given.filter(isNumber), Number),
    );
    const next = ascending.values();
    this.values = values.map((value) =>
      value !== undefined && ascending.has(value) ? next.next().value : value,
    );
    this.positions = new Map(this.values.map((value, position) => [value, position]));
  }
}

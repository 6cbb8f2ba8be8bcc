// Splits a filter into its terms, and writes terms. docs/report.md describes the language.
import { parseQuantity } from "./quantities.js";

/**
 * A word to look for or, with an `operator`, a test. `text` is the term as it was typed.
 * @typedef {{text: string, name?: string, operator?: string, word: string, isQuoted: boolean}} Term
 */

const OPERATOR = /^\s*(!=|<>|<=|>=|==|=|<|>)\s*/;
// Single quotes are those of a shell, in which the terminal prints parameters.
const QUOTED = /^(?:"(?:[^"\\]|\\.)*"|'[^']*'(?:\\''[^']*')*)/s;
/** @type {Dictionary<string>} */
const SYNONYMS = { "==": "=", "<>": "!=" };

/** @param {string} quoted */
const unquoted = (quoted) =>
  quoted.startsWith('"')
    ? quoted.slice(1, -1).replace(/\\(.)/gs, "$1")
    : quoted.slice(1, -1).replaceAll("'\\''", "'");

/**
 * Returns the longest of the candidates that `text` starts with, and that is followed by `follower`.
 * @param {string} text
 * @param {string[]} candidates
 * @param {RegExp} follower
 */
const longestStart = (text, candidates, follower) =>
  candidates
    .filter((each) => each && text.startsWith(each) && follower.test(text.slice(each.length)))
    .sort((a, b) => b.length - a.length)[0];

/**
 * Returns the value that `text` starts with. One with spaces needs no quotes if the field has it.
 * @param {string} text
 * @param {import("./fields.js").Field | undefined} field
 * @param {Trial[]} trials
 */
function leadingValue(text, field, trials) {
  const [[first], [two]] = [/^\S*/.exec(text) ?? [""], /^\S+ \S+/.exec(text) ?? [""]];
  if (!field || !two) return first;
  const known = trials.map(field.of).filter((value) => typeof value === "string");
  const isQuantity = !Number.isNaN(parseQuantity(two, field.unit));
  return longestStart(text, [...known, first, isQuantity ? two : ""], /^(\s|$)/);
}

/**
 * Returns the term that `text` starts with.
 * @param {string} text
 * @param {Map<string, import("./fields.js").Field>} fields
 * @param {Trial[]} trials
 * @returns {Term}
 */
function leadingTerm(text, fields, trials) {
  const known = longestStart(text, [...fields.keys()], OPERATOR);
  const start = known ?? QUOTED.exec(text)?.[0] ?? /^[^\s=!<>]*/.exec(text)?.[0] ?? "";
  const [gap, operator] = OPERATOR.exec(text.slice(start.length)) ?? [];
  const name = !gap ? undefined : known || !QUOTED.test(start) ? start : unquoted(start);
  const before = gap ? start + gap : "";
  const rest = text.slice(before.length);
  const quoted = QUOTED.exec(rest)?.[0];
  const value = quoted ?? leadingValue(rest, name === undefined ? undefined : fields.get(name), trials);
  return {
    text: before + value,
    name,
    operator: operator && (SYNONYMS[operator] ?? operator),
    word: quoted ? unquoted(quoted) : value,
    isQuoted: !!quoted,
  };
}

/**
 * @param {string} filter
 * @param {Map<string, import("./fields.js").Field>} fields
 * @param {Trial[]} trials
 */
export function termsOf(filter, fields, trials) {
  /** @type {Term[]} */
  const terms = [];
  // The terminal ends a trial's label with its repeat.
  let rest = filter.replace(/\(repeat (\d+)\)\s*$/, "repeat=$1").trim();
  while (rest) {
    const term = leadingTerm(rest, fields, trials);
    rest = rest.slice(term.text.length).trim();
    if (!/^and$/i.test(term.text) || !terms.at(-1)?.operator) terms.push(term);
  }
  return terms;
}

/** @param {string} text */
const inQuotes = (text) => `"${text.replace(/["\\]/g, "\\$&")}"`;

/**
 * Returns the text of a test. A value that is given as a string matches only its own spelling.
 * @param {string} name
 * @param {string} operator
 * @param {string | number | undefined} value
 */
export function testText(name, operator, value) {
  const isBare = typeof value !== "string" || /^(?!(null|none)$)[a-z][\w./-]*$/i.test(value);
  const word = isBare ? (value ?? "null") : inQuotes(value);
  return `${/^[\w./-]+$/.test(name) ? name : inQuotes(name)}${operator}${word}`;
}

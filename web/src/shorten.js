// Shortens labels that are too long for their place.
import { distinct } from "./lists.js";

/**
 * @param {string} text
 * @param {number} maxLength
 */
export const shortened = (text, maxLength) =>
  text.length > maxLength ? `${text.slice(0, maxLength - 1)}…` : text;

/**
 * @param {string} text
 * @param {number} maxLength
 */
function withoutMiddle(text, maxLength) {
  const start = Math.floor(maxLength / 3);
  return text.length > maxLength ? `${text.slice(0, start)}…${text.slice(start + 1 - maxLength)}` : text;
}

/**
 * Returns the texts with "…" in the place of the words that all of them have.
 * @param {string[]} texts
 */
function withoutSharedWords(texts) {
  const split = texts.map((text) => text.split(/(?<=[\s/_.,=-])/));
  const shared = split.reduce((all, words) => all.filter((word) => words.includes(word)));
  return split.map((words) =>
    words
      .map((word) => (shared.includes(word) ? "…" : word))
      .join("")
      .replace(/…+/g, "…"),
  );
}

/**
 * Shortens the texts so that those which differ still do. As a last resort, they are numbered.
 * @param {string[]} texts
 * @param {number} maxLength
 */
export function shortenedApart(texts, maxLength) {
  if (texts.every((text) => text.length <= maxLength)) return texts;
  const whole = distinct(texts);
  const attempts = [whole, withoutSharedWords(whole)].flatMap((sources) =>
    [shortened, withoutMiddle].map((cut) =>
      whole.map((text, index) => (text.length > maxLength ? cut(sources[index], maxLength) : text)),
    ),
  );
  const short =
    attempts.find((attempt) => distinct(attempt).length === whole.length) ??
    whole.map((text, index) => `${shortened(text, maxLength - 4)} #${index + 1}`);
  const byText = new Map(whole.map((text, index) => [text, short[index]]));
  return texts.map((text) => byText.get(text) ?? text);
}

import { h } from "./dom.js";
import { duration, quantity } from "./format.js";
import { csvButton } from "./saving/csv.js";
import { scroller } from "./widgets.js";

/**
 * A column of a table. In a CSV file it has its `heading` and `value`, or else the text of its `title` and
 * `cell`.
 * @template T
 * @typedef {object} Column
 * @property {string} [id]
 * @property {Content} title
 * @property {(item: T) => Content} cell
 * @property {"number" | "prose" | "wrapped"} [kind]
 * @property {string} [sort]
 * @property {string} [heading]
 * @property {(item: T) => import("./saving/csv.js").CsvValue} [value]
 */

/**
 * Returns the text that a screen reader would find in the content.
 * @param {Content} content
 * @returns {string}
 */
function textOf(content) {
  if (Array.isArray(content)) return content.map(textOf).join("");
  if (!content || typeof content !== "object") return content === 0 ? "0" : String(content || "");
  return content.props["aria-hidden"]
    ? ""
    : (content.type === "p" ? " " : "") + textOf(content.props.children);
}

/**
 * Returns a table with one row for each item, and a button that saves it. Columns that are false or undefined
 * are left out.
 * @template T
 * @param {string} label
 * @param {(Column<T> | false | undefined)[]} columns
 * @param {T[]} items
 * @param {object} options
 * @param {(item: T) => string} [options.keyOf] identifies a row; needed if rows have links and can move
 * @param {T[]} [options.all] the items to save, if only some are shown
 * @param {Column<T>[]} [options.allColumns] likewise
 */
export function table(label, columns, items, { keyOf, all = items, allColumns } = {}) {
  const shown = columns.filter((column) => !!column);
  const head = shown.map(({ id, title, kind, sort }) =>
    h("th", { key: id, scope: "col", class: kind, "aria-sort": sort }, title),
  );
  const rows = items.map((item) =>
    h(
      "tr",
      { key: keyOf?.(item) },
      shown.map(({ cell, kind }) => h("td", { class: kind }, cell(item))),
    ),
  );
  const saved = allColumns ?? shown;
  const csvRows = () => [
    saved.map(({ heading, title }) => heading ?? textOf(title)),
    ...all.map((item) => saved.map(({ value, cell }) => (value ? value(item) : textOf(cell(item)).trim()))),
  ];
  return h(
    "div.savable",
    {},
    scroller(
      label,
      h("table", { "aria-label": label }, h("thead", {}, h("tr", {}, head)), h("tbody", {}, rows)),
    ),
    h("div.saving", {}, csvButton(label, csvRows)),
  );
}

/**
 * Returns a column of a metric, which is saved unrounded and in the metric's own unit.
 * @template T
 * @param {Metric} metric
 * @param {(item: T) => number | string | undefined} value
 * @returns {Column<T>}
 */
export const metricColumn = ({ name, unit }, value) => ({
  title: name,
  kind: "number",
  value,
  cell: (item) => quantity(value(item), unit),
});

/**
 * Returns a column of durations, which is empty where one is 0.
 * @template T
 * @param {string} title
 * @param {(item: T) => number} value in seconds
 * @returns {Column<T>}
 */
export const durationColumn = (title, value) => ({
  title,
  heading: `${title} (s)`,
  kind: "number",
  value,
  cell: (item) => value(item) > 0 && duration(value(item)),
});

import { download, saveButton } from "./download.js";

/** @typedef {string | number | null | undefined} CsvValue */

/**
 * Returns one field, by the rules of `--format csv`.
 * @param {CsvValue} value
 */
function csvField(value) {
  if (typeof value !== "string") return String(value ?? "");
  // A parameter is text here even if it is a number. Quotes keep 3.10 apart from 3.1.
  if (/^-?\d+(\.\d+)?(e[-+]?\d+)?$/i.test(value)) return /^0\d|\.\d+0$/.test(value) ? `"${value}"` : value;
  // The apostrophe makes a spreadsheet take it for text and not for a formula.
  const text = /^(\s*[=+\-@]|[\t\r])/.test(value) ? `'${value}` : value;
  return /[,;\t"\r\n]|^\s|\s$|^# /.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/**
 * Returns a button that saves a table.
 * @param {string} label
 * @param {() => CsvValue[][]} rowsOf returns the headings, and then the rows
 */
export const csvButton = (label, rowsOf) =>
  saveButton("CSV", label, () => {
    const lines = rowsOf().map((row) => `${row.map(csvField).join(",")}\n`);
    // Excel reads UTF-8 only after a byte-order mark.
    download(new Blob(["\ufeff", ...lines], { type: "text/csv" }), label, "csv");
  });

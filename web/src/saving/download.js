import { h } from "../dom.js";

/**
 * Makes the browser save a file, whose name is made from a label.
 * @param {Blob} content
 * @param {string} label
 * @param {string} extension
 */
export function download(content, label, extension) {
  const words = label.toLowerCase().match(/[\p{L}\p{N}_]+/gu) ?? ["onward"];
  const href = URL.createObjectURL(content);
  const name = `${words.join("-").slice(0, 80)}.${extension}`;
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/**
 * @param {"PNG" | "CSV"} format
 * @param {string} label says what is saved
 * @param {(button: HTMLElement) => void} save
 */
export const saveButton = (format, label, save) =>
  h(
    "button.save",
    {
      type: "button",
      "aria-label": `Save ${format}: ${label}`,
      onclick: (/** @type {{currentTarget: HTMLElement}} */ { currentTarget }) => save(currentTarget),
    },
    `Save ${format}`,
  );

// Saves a chart as a picture that can be understood by itself: with its title, its legend and its notes.
import { colour } from "../theme.js";
import { download, saveButton } from "./download.js";

/** @typedef {{text: string, colour: string, isBold?: boolean}} Word */

const SCALE = 2;
const MARGIN = 16;
const LINE_HEIGHT = 19;

/** @type {Dictionary<string>} */
const SYMBOLS = {
  line: "━",
  thick: "▬",
  dotted: "┅",
  dot: "●",
  ring: "○",
  triangle: "▲",
  diamond: "◆",
  cross: "✕",
  hatched: "▨",
};

/** @type {(element: HTMLElement | null | undefined, tone: string, isBold?: boolean) => Word[]} */
const wordsOf = (element, tone, isBold) =>
  (element?.innerText.match(/\S+/g) ?? []).map((text) => ({ text, colour: colour(tone), isBold }));

/**
 * Returns the paragraphs that go above and below a figure, from the card that it is in.
 * @param {HTMLElement} figure
 */
function paragraphsAround(figure) {
  const card = figure.closest(".card") ?? figure;
  const frame = figure.closest("figure") ?? figure;
  /** @type {(parent: Element, selector: string) => HTMLElement[]} */
  const find = (parent, selector) =>
    [...parent.querySelectorAll(selector)].filter((e) => e instanceof HTMLElement);
  const legend = find(card, ".legend li").flatMap((entry) => {
    const [swatch] = find(entry, ".swatch");
    const text = `  ${SYMBOLS[swatch.classList[1]] ?? "■"}`;
    return [{ text, colour: swatch.style.color }, ...wordsOf(entry, "text")];
  });
  const titles = [...find(card, "h2"), ...find(frame, "figcaption")];
  const notes = [...find(frame, "p.note"), ...find(card, ":scope > p.note, #filter-remarks")];
  const filter = /** @type {HTMLInputElement | null} */ (card.querySelector("input[type=search]"))?.value;
  return {
    above: [...titles.map((title) => wordsOf(title, "text", true)), legend],
    below: [
      ...notes.map((note) => wordsOf(note, "muted")),
      filter ? `Filter: ${filter}`.split(" ").map((text) => ({ text, colour: colour("muted") })) : [],
    ],
  };
}

/**
 * Writes paragraphs from the height `top` on, and returns the height at which they end.
 * @param {CanvasRenderingContext2D} context
 * @param {Word[][]} paragraphs
 * @param {number} top
 * @param {number} width
 */
function writeParagraphs(context, paragraphs, top, width) {
  for (const words of paragraphs.filter(({ length }) => length > 0)) {
    let left = 0;
    for (const word of words) {
      context.font = `${word.isBold ? "bold 14px" : "12px"} ${getComputedStyle(document.body).fontFamily}`;
      const needed = context.measureText(`${word.text} `).width;
      if (left > 0 && left + needed > width) [left, top] = [0, top + LINE_HEIGHT];
      context.fillStyle = word.colour;
      context.fillText(word.text, left, top + 14);
      left += needed;
    }
    top += LINE_HEIGHT;
  }
  return top;
}

/**
 * Draws a table's cells as they are on the screen.
 * @param {CanvasRenderingContext2D} context
 * @param {HTMLTableElement} table
 * @param {number} top
 */
function drawTable(context, table, top) {
  const origin = table.getBoundingClientRect();
  context.save();
  Object.assign(context, { textAlign: "center", textBaseline: "middle" });
  for (const cell of [...table.rows].flatMap(({ cells }) => [...cells])) {
    const { x, y, width, height } = cell.getBoundingClientRect();
    const style = getComputedStyle(cell);
    context.fillStyle = style.backgroundColor;
    context.fillRect(x - origin.x, top + y - origin.y, width, height);
    Object.assign(context, { fillStyle: style.color, font: `${style.fontWeight} 12px ${style.fontFamily}` });
    const text = cell.innerText.replace(/\s+/g, " ");
    context.fillText(text, x - origin.x + width / 2, top + y - origin.y + height / 2, width);
  }
  context.restore();
}

/**
 * @param {HTMLElement} figure holds a canvas or a table
 * @param {string} label
 */
function savePicture(figure, label) {
  const drawn = /** @type {HTMLCanvasElement | HTMLTableElement} */ (figure.querySelector("canvas, table"));
  const size = drawn.getBoundingClientRect();
  const width = Math.max(360, size.width);
  const { above, below } = paragraphsAround(figure);
  const canvas = document.createElement("canvas");
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const paint = () => {
    const top = writeParagraphs(context, above, 0, width) + 6;
    if (drawn instanceof HTMLCanvasElement) context.drawImage(drawn, 0, top, size.width, size.height);
    else drawTable(context, drawn, top);
    return writeParagraphs(context, below, top + size.height + 6, width);
  };
  // The first painting only measures, since a canvas is cleared when it is given its size.
  Object.assign(canvas, { height: SCALE * (paint() + 2 * MARGIN), width: SCALE * (width + 2 * MARGIN) });
  context.fillStyle = colour("card");
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.setTransform(SCALE, 0, 0, SCALE, SCALE * MARGIN, SCALE * MARGIN);
  paint();
  canvas.toBlob((picture) => picture && download(picture, label, "png"));
}

/**
 * Returns a button that saves the canvas or the table of the element of class `savable` around it.
 * @param {string} label
 */
export const pictureButton = (label) =>
  saveButton("PNG", label, (button) =>
    savePicture(/** @type {HTMLElement} */ (button.closest(".savable")), label),
  );

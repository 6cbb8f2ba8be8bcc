// The small building blocks that the views share.
import { h } from "./dom.js";
import { withCommas } from "./format.js";
import { settingsOf, shortId } from "./report.js";
import { linkToTrial } from "./route.js";

/**
 * @param {string} title
 * @param {Content[]} content
 */
export const card = (title, ...content) =>
  h("section.card", { "aria-label": title }, h("h2", {}, title), content);

/** @param {Content[]} content */
export const note = (...content) => h("p.note", {}, content);

/** @param {Content[]} content */
export const toolbar = (...content) => h("div.toolbar", {}, content);

/**
 * Returns text that is cut off if it is too wide. Its tooltip shows all of it.
 * @param {string | undefined} text
 */
export const clipped = (text) => h("span.clipped", { title: text }, text);

/** @param {{key: string}} trial */
export const trialLink = (trial) => h("a.id", { href: linkToTrial(trial) }, shortId(trial));

// Only these words are capitalised. A warning may also start with a name that the user chose, whose case must
// stay.
const FIRST_LETTER_OF_PROSE = /^(?=(the|there|trial|old|new|so|some|both|most|no)[ :])./;

/**
 * Returns one of Onward's messages with a capital first letter, unless that would change a name.
 * @param {string} line
 */
export const asSentence = (line) => line.replace(FIRST_LETTER_OF_PROSE, (letter) => letter.toUpperCase());

/**
 * Returns a reason to doubt what stands beside it.
 * @param {string} line as Onward prints it after "warning:"
 */
export const caution = (line) => h("p.note.caution", {}, h("strong", {}, "Caution:"), " ", line);

/**
 * Returns a card that lists the warnings, or false if there are none.
 * @param {string[]} lines as Onward prints them after "warning:"
 */
export const warningsCard = (lines) =>
  lines.length > 0 &&
  card(
    "Worth knowing",
    h(
      "ul.warnings",
      {},
      lines.map((line) => h("li", {}, asSentence(line))),
    ),
  );

/**
 * Returns a note such as "Showing 20 of 300 rows.", or false if everything is shown.
 * @param {number} shown
 * @param {number} all
 * @param {string} what
 */
export const truncationNote = (shown, all, what) =>
  shown < all && note(`Showing ${withCommas(shown)} of ${withCommas(all)} ${what}`);

/**
 * Returns a note on the values of trials that were stopped early, or false if none was.
 * @param {Trial[]} drawn
 */
export const stoppingNote = (drawn) =>
  drawn.some(({ status }) => status === "stopped") &&
  note("A trial that was stopped early is drawn at its last value, which it had after less training.");

/**
 * Returns a `name=value` label for each axis on which the trial has a value.
 * @param {import("./report.js").Axis[]} axes
 * @param {Trial} trial
 */
export const parameterLabels = (axes, trial) =>
  settingsOf(trial, axes).map(({ name, text }) => [
    h("span.setting", {}, h("span.name", {}, `${name}=`), text),
    " ",
  ]);

/**
 * Returns a drop-down list that changes one setting of the route.
 * @param {Page["route"]} route
 * @param {string} label
 * @param {string} setting
 * @param {(string | [value: string, text: string])[]} choices
 * @param {string} value
 */
export function select(route, label, setting, choices, value) {
  const onchange = (/** @type {{target: HTMLSelectElement}} */ { target }) =>
    route.set({ [setting]: target.value });
  const options = choices
    .map((choice) => (typeof choice === "string" ? [choice, choice] : choice))
    .map(([each, text]) => h("option", { value: each }, text));
  return h(
    "label.control",
    { key: setting },
    h("span", {}, label),
    h("select", { "aria-label": label, onchange, value }, options),
  );
}

/**
 * Returns a checkbox that turns one setting of the route on or off.
 * @param {Page["route"]} route
 * @param {string} label
 * @param {string} setting
 */
export function checkbox(route, label, setting) {
  const checked = route.get(setting) === "on";
  const onchange = () => route.set({ [setting]: checked ? "" : "on" });
  return h("label.control", {}, h("input", { type: "checkbox", checked, onchange }), label);
}

/**
 * Wraps content so that it scrolls sideways if it is too wide. The arrow keys scroll it too.
 * @param {string} label
 * @param {Content} content
 */
export const scroller = (label, content) =>
  h("div.scroller", { tabindex: 0, role: "group", "aria-label": label }, content);

/**
 * Returns a list of names and values, without the entries that have no value.
 * @param {([name: string, value: Content] | false | undefined)[]} entries
 */
export function definitionList(entries) {
  const known = entries.filter((entry) => !!entry).filter(([, value]) => value || value === 0);
  return h(
    "dl.definitions",
    {},
    known.map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value))),
  );
}

/** @param {{key?: string, label: Content, colour: string, kind?: string}[]} entries */
export const legend = (entries) =>
  h(
    "ul.legend",
    {},
    entries.map(({ key, label, colour, kind }) => h("li", { key }, swatch(colour, kind), label)),
  );

/** @param {Content[]} charts */
export const figureGrid = (charts) =>
  h("div.figures", { class: (charts.length === 3 || charts.length > 4) && "small" }, charts);

/** @param {string} colour */
const swatch = (colour, kind = "box") => h(`span.swatch.${kind}`, { style: `color: ${colour}` });

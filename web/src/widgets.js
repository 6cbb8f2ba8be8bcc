import { h } from "./dom.js";
import { parameter, withCommas } from "./format.js";
import { shortId } from "./report.js";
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

/** @param {string | undefined} text */
export const clipped = (text, whole = text) => h("span.clipped", { title: whole }, text);

/** @param {{key: string}} trial */
export const trialLink = (trial) => h("a.id", { href: linkToTrial(trial) }, shortId(trial));

// A line may also start with a user's name for something, whose case must stay.
const USUAL_OPENING = /^(?=(the|trial|old|new|so|some)[ :])./;

/** @param {string[]} lines as Onward prints them after "warning:" */
export const cautions = (lines) =>
  lines.length > 0 &&
  card(
    "Worth knowing",
    h(
      "ul.cautions",
      {},
      lines.map((line) =>
        h(
          "li",
          {},
          line.replace(USUAL_OPENING, (letter) => letter.toUpperCase()),
        ),
      ),
    ),
  );

/**
 * @param {number} shown
 * @param {number} all
 * @param {string} what
 */
export const leftOut = (shown, all, what) =>
  shown < all && note(`Showing ${withCommas(shown)} of ${withCommas(all)} ${what}`);

/**
 * The values that set a trial apart.
 * @param {import("./report.js").Axis[]} axes
 * @param {Trial} trial
 */
export const settingsOf = (axes, trial) =>
  axes
    .filter((axis) => axis.of(trial) !== undefined)
    .map((axis) => [
      h("span.setting", {}, h("span.name", {}, `${axis.name}=`), parameter(axis.of(trial))),
      " ",
    ]);

/**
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
 * @param {Page["route"]} route
 * @param {string} label
 * @param {string} setting
 */
export function checkbox(route, label, setting) {
  const checked = route.get(setting) === "on";
  const onchange = () => route.set({ [setting]: checked ? "" : "on" });
  return h("label.control", {}, h("input", { type: "checkbox", checked, onchange }), label);
}

/** @param {Page} page */
export function filterBox({ report, route }) {
  const axis = report.axes[0];
  const example = axis && axis.of(report.trials[0]);
  const hint = example && example.length < 12 ? `${axis.name}=${example}` : "status=ok";
  return h(
    "label.control.filter",
    {},
    h("span", {}, "Filter"),
    h("input", {
      type: "search",
      value: route.get("filter"),
      placeholder: `any word, ${hint}, wall_s>2`,
      spellcheck: false,
      oninput: (/** @type {{target: HTMLInputElement}} */ { target }) =>
        route.set({ filter: target.value, page: "" }),
    }),
  );
}

/**
 * @template T
 * @typedef {{id?: string, title: Content, cell: (item: T) => Content, kind?: "number" | "prose", sort?: string}} Column
 */

/**
 * @template T
 * @param {string} label
 * @param {(Column<T> | false | undefined)[]} columns
 * @param {T[]} items
 * @param {(item: T) => string} [keyOf] identifies a row, which is needed if rows have links and can move
 */
export function table(label, columns, items, keyOf) {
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
  return scroller(
    label,
    h("table", { "aria-label": label }, h("thead", {}, h("tr", {}, head)), h("tbody", {}, rows)),
  );
}

/**
 * What is too wide scrolls by itself, also by the arrow keys.
 * @param {string} label
 * @param {Content} content
 */
export const scroller = (label, content) =>
  h("div.scroller", { tabindex: 0, role: "group", "aria-label": label }, content);

/** @param {([name: string, value: Content] | false | undefined)[]} entries */
export function facts(entries) {
  const known = entries.filter((entry) => !!entry).filter(([, value]) => value || value === 0);
  return h(
    "dl.facts",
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

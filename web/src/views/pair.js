// The view of two trials side by side.
import { h } from "../dom.js";
import { formatParameter, quantity } from "../format.js";
import { distinct } from "../lists.js";
import { shortId } from "../report.js";
import { table } from "../table.js";
import { seriesColour } from "../theme.js";
import { card, checkbox, note, toolbar, trialLink } from "../widgets.js";
import { trialCharts } from "./curves.js";
import { exitOf } from "./trial.js";

/** @typedef {{name: string, values: (string | number | undefined)[], unit?: string}} Aspect */

const MAX_SUGGESTED = 500;

/**
 * Returns a box for the id of one of the two trials, which suggests the best.
 * @param {Page["route"]} route
 * @param {string} label
 * @param {string} setting
 * @param {Trial | undefined} trial
 */
const trialBox = (route, label, setting, trial) =>
  h(
    "label.control.filter",
    {},
    h("span", {}, label),
    h("input", {
      type: "search",
      list: "suggested-trials",
      value: route.get(setting),
      placeholder: trial && `${shortId(trial)}, or the start of another id`,
      spellcheck: false,
      oninput: (/** @type {{target: HTMLInputElement}} */ { target }) =>
        route.set({ [setting]: target.value }),
    }),
  );

/**
 * Returns a card that lists the aspects in which the two trials differ, and names the others.
 * @param {Page} page
 * @param {string} title
 * @param {Trial[]} trials
 * @param {Aspect[]} aspects
 * @param {Content} [remark]
 */
function differencesCard({ report, route }, title, trials, aspects, remark) {
  const known = aspects.filter(({ values }) => values.some((value) => value !== undefined));
  const shown = known.filter(({ values: [left, right] }) => left !== right || route.get("equal"));
  const equal = known.filter((aspect) => !shown.includes(aspect)).map(({ name }) => name);
  /** @type {import("../table.js").Column<Aspect>[]} */
  const sides = trials.map((trial, side) => ({
    title: [trialLink(trial), trials[0].batch !== trials[1].batch && ` ${report.sourceOf(trial)}`],
    kind: "wrapped",
    value: ({ values }) => values[side],
    cell: ({ values, unit }) => {
      const value = values[side];
      if (typeof value !== "number") return formatParameter(value);
      // Two values that differ must not look the same.
      const looksEqual = values[0] !== values[1] && quantity(values[0], unit) === quantity(values[1], unit);
      return looksEqual ? `${value} ${unit ?? ""}` : quantity(value, unit);
    },
  }));
  return card(
    title,
    shown.length > 0 && table(title, [{ title: "name", cell: ({ name }) => name }, ...sides], shown),
    equal.length > 0 && note(`Equal: ${equal.join(", ")}.`),
    remark,
  );
}

/**
 * Returns what can be said of the difference between the code of two trials.
 * @param {Details["code"][]} codes
 */
function remarksOnCode([left, right]) {
  if (!left || !right)
    return note(
      "The code cannot be compared, since it is known only of a trial that has run in a git repository.",
    );
  const isUnsaved = [left, right].some(({ is_dirty, diff, snapshot }) => is_dirty && !diff && !snapshot);
  const command = `git diff ${left.commit.slice(0, 10)} ${right.commit.slice(0, 10)}`;
  return [
    left.commit !== right.commit && note("To see what differs between the commits: ", h("code", {}, command)),
    isUnsaved && note("Some uncommitted changes were not saved, so the code may differ in those too."),
  ];
}

/**
 * @param {Page} page
 * @param {Trial[]} trials
 */
function comparisonCards(page, trials) {
  const { report, detailsCache } = page;
  const details = detailsCache.details(trials, "curves");
  const codes = details.map((each) => each?.code);
  /** @type {(name: string, of: (trial: Trial) => string | number | undefined, unit?: string) => Aspect} */
  const aspect = (name, of, unit) => ({ name, values: trials.map(of), unit });
  const outcome = [
    aspect("status", ({ status }) => status),
    aspect("feasible", ({ feasible }) => feasible?.toString()),
    aspect("exit", (trial) => exitOf(trial) || undefined),
    aspect("evidence", ({ evidence }) => evidence),
    aspect("attempts", ({ attempts }) => attempts),
    ...report.overview.metrics.map(({ name, unit }) => aspect(name, ({ metrics }) => metrics[name], unit)),
  ];
  const names = distinct(trials.flatMap(({ params }) => Object.keys(params)));
  const settings = [
    ...names.map((name) => aspect(name, ({ params }) => params[name])),
    aspect("scenario", ({ scenario }) => scenario),
    aspect("repeat", ({ repeat }) => repeat),
    aspect("source", (trial) => report.sourceOf(trial)),
    aspect("host", ({ host }) => host),
    aspect("accelerator_model", ({ accelerator_model }) => accelerator_model),
  ];
  const code = [
    { name: "commit", values: codes.map((each) => each?.commit) },
    {
      name: "uncommitted changes",
      values: codes.map((each) => each && (each.diff ?? (each.is_dirty ? "some" : "none"))),
    },
    { name: "snapshot", values: codes.map((each) => each?.snapshot) },
  ];
  const plotted = trials.flatMap((trial, side) => {
    const own = details[side];
    return own ? { trial, details: own, label: report.title(trial), colour: seriesColour(side) } : [];
  });
  const ofMembers =
    trials.some(({ is_member }) => is_member) &&
    note("A member of a population has only its latest parameters here.");
  return [
    h(
      "div.pair",
      {},
      differencesCard(page, "Parameters and place", trials, settings, ofMembers),
      differencesCard(page, "Results", trials, outcome),
    ),
    plotted.length === 2 && [
      differencesCard(page, "Code", trials, code, remarksOnCode(codes)),
      trialCharts(page, plotted),
    ],
    details.includes(null) &&
      note("This file had no room for the code and curves of both trials. 'onward serve' has them."),
  ];
}

/**
 * Returns the view of the route's trials `left` and `right`. Where one is not given, the best takes its place.
 * @param {Page} page
 */
export function pairView(page) {
  const { report, route } = page;
  /** @type {(setting: string, other?: Trial) => Trial | undefined} */
  const trialAt = (setting, other) =>
    route.get(setting)
      ? report.trialNamed(route.get(setting))
      : report.ranked.find((trial) => trial !== other);
  const left = trialAt("left", report.trialNamed(route.get("right")));
  const right = trialAt("right", left);
  const suggestions = report.ranked
    .slice(0, MAX_SUGGESTED)
    .map((trial) => h("option", { value: trial.key }, report.title(trial)));
  return [
    card(
      "Two trials side by side",
      toolbar(
        trialBox(route, "Left", "left", left),
        trialBox(route, "Right", "right", right),
        checkbox(route, "Also what is equal", "equal"),
      ),
      h("datalist", { id: "suggested-trials" }, suggestions),
      !(left && right) && note(`No trial's id starts with '${route.get(left ? "right" : "left")}'.`),
    ),
    left && right && comparisonCards(page, [left, right]),
  ];
}

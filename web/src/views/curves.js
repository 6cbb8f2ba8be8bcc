import { isUsage, metricOf, restartsOf, thinningNote, traceChart } from "../charts/traces.js";
import { h } from "../dom.js";
import { linkToCell, matching } from "../filter.js";
import { countOf, duration, withCommas } from "../format.js";
import { distinct, groupBy, sortedBy } from "../lists.js";
import { keyOf, shortId } from "../report.js";
import { badge } from "../status.js";
import { colour, SERIES_COLOURS, seriesColour } from "../theme.js";
import {
  card,
  checkbox,
  figureGrid,
  filterBox,
  leftOut,
  legend,
  note,
  select,
  settingsOf,
  table,
  toolbar,
  trialLink,
} from "../widgets.js";

/** @typedef {import("../charts/traces.js").Subject} Subject */

const MOST_TRIALS = 100;
// In one chart. More would make the page slow, and the chart a smudge.
const MOST_POINTS = 20_000;
const MOST_RESTARTS = 50;
const MOST_CHARTS = 12;
const SCALES = ["auto", "linear", "log"];

/** @param {Page["route"]} route */
const scaleSelect = (route) => select(route, "Scale", "scale", SCALES, route.oneOf("scale", SCALES));

/**
 * The running trials and the best, as far as their details have come. The first few get a colour.
 * @param {Page} page
 * @param {Trial[]} candidates best first
 * @param {(trace: Trace) => boolean} isWanted
 * @param {number} room for so many points
 * @returns {Subject[]}
 */
function subjectsOf({ report, store }, candidates, isWanted, room) {
  const trials = sortedBy(candidates, ({ status }) => Number(status !== "running")).slice(0, MOST_TRIALS);
  // Repeats share a colour. Colours go in the spec's order, so that they hold while the ranking changes.
  const cellOf = (/** @type {Trial} */ trial) => keyOf(trial, report.axes);
  const leaders = [...groupBy(trials, cellOf).values()].slice(0, SERIES_COLOURS).map(([first]) => first);
  const coloured = sortedBy(leaders, (trial) => report.trials.indexOf(trial)).map(cellOf);
  return store.details(trials, "curves").flatMap((details, index) => {
    const trial = trials[index];
    const place = coloured.indexOf(cellOf(trial));
    const label = report.title(trial);
    if (!details || room <= 0) return [];
    room -= Math.max(0, ...details.traces.filter(isWanted).map(({ x }) => x.length));
    return { trial, details, label, colour: place < 0 ? undefined : seriesColour(place) };
  });
}

/**
 * One trace of each metric, those that tell of the training first.
 * @param {Page["report"]} report
 * @param {Subject[]} subjects
 */
function kindsOfTrace(report, subjects) {
  const traces = subjects.flatMap(({ details }) => details.traces).filter(({ x }) => x.length > 1);
  const kinds = [...groupBy(traces, (trace) => `${isUsage(trace)} ${trace.name}`).values()].map(
    ([first]) => first,
  );
  return sortedBy(kinds, ({ name }) =>
    name === report.aim?.name ? 0 : report.metric(name).is_incidental ? 2 : 1,
  );
}

/**
 * @param {Page["report"]} report
 * @param {Subject[]} subjects
 * @param {Trace[]} kinds
 */
function legendOf(report, subjects, kinds) {
  const isShown = (/** @type {Trace} */ trace) => kinds.some(({ name }) => name === trace.name);
  const traces = subjects.flatMap(({ details }) => details.traces).filter(isShown);
  const grey = subjects.filter((subject) => !subject.colour).length;
  const devices = subjects.length === 1 ? distinct(traces.flatMap(({ device }) => device ?? [])) : [];
  const entries = [
    ...[...groupBy(subjects, (subject) => subject.colour)].map(([stroke, repeats]) => {
      const trials = repeats.map(({ trial }) => trial);
      const [example] = trials;
      const name = report.axes.length > 0 ? settingsOf(report.axes, example) : shortId(example);
      const label = [
        h("a.plain", { href: linkToCell(report, { trials, example }) }, name),
        distinct(trials.map(({ status }) => status)).map((status) => status !== "ok" && badge(status)),
      ];
      return (
        subjects.length > 1 &&
        stroke && { key: keyOf(example, report.axes), label, colour: stroke, kind: "line" }
      );
    }),
    ...devices.map(
      (device, index) =>
        devices.length > 1 && { label: `GPU ${device}`, colour: seriesColour(index), kind: "line" },
    ),
    grey > 0 && { label: countOf(grey, "other"), colour: colour("faint"), kind: "line" },
    subjects.some(({ details }) => restartsOf(details).length > 0) &&
      kinds.some(({ axis }) => axis !== "sample") && {
        label: "restart",
        colour: colour("muted"),
        kind: "triangle",
      },
    traces.some((trace) => trace.superseded_attempt) && {
      label: "lost work",
      colour: colour(subjects.length > 1 ? "muted" : "bad-fill"),
      kind: "dotted",
    },
    traces.some(({ y }) => y.some((value) => typeof value === "string")) && {
      label: "first value that is not finite",
      colour: colour("muted"),
      kind: "cross",
    },
  ];
  return legend(entries.filter((entry) => !!entry));
}

/**
 * @param {Page} page
 * @param {Subject[]} subjects
 * @param {Trace[]} kinds
 */
function figures({ report, route }, subjects, kinds) {
  const isOne = kinds.length === 1;
  const charts = kinds.map((like) =>
    h(
      "figure",
      {},
      !isOne && h("figcaption", {}, metricOf(report, like).name),
      traceChart(report, subjects, like, {
        scale: route.oneOf("scale", SCALES),
        height: isOne ? 380 : 260,
        hasTitle: isOne,
      }),
    ),
  );
  return [
    legendOf(report, subjects, kinds),
    figureGrid(charts),
    thinningNote(
      subjects.map(({ details }) => details),
      (trace) => kinds.some(({ name }) => name === trace.name),
    ),
  ];
}

/** @param {Subject[]} subjects */
function restartsCard(subjects) {
  const restarts = subjects.flatMap(({ trial, details }) =>
    restartsOf(details).map((restart) => ({ trial, ...restart })),
  );
  const shown = restarts.slice(0, MOST_RESTARTS);
  if (restarts.length === 0) return null;
  return card(
    "Restarts",
    table(
      "Restarts",
      [
        { title: "trial", cell: ({ trial }) => trialLink(trial) },
        { title: "attempt", kind: "number", cell: ({ attempt }) => attempt.attempt },
        { title: "from step", kind: "number", cell: ({ attempt }) => withCommas(attempt.start_step) },
        { title: "world size", kind: "number", cell: ({ attempt }) => attempt.world_size },
        { title: "lost", kind: "number", cell: ({ before }) => before.lost_s > 0 && duration(before.lost_s) },
        { title: "cause", cell: ({ cause }) => cause },
        {
          title: "evidence",
          kind: "prose",
          cell: ({ before, attempt }) => [
            h("code", {}, before.evidence),
            attempt.warnings.map((text) => note(text)),
          ],
        },
      ],
      shown,
      ({ trial, attempt }) => `${trial.key} ${attempt.attempt}`,
    ),
    leftOut(shown.length, restarts.length, "restarts. Each trial's page has its own."),
  );
}

/**
 * @param {Page} page
 * @param {"has_curves" | "has_usage"} has
 */
function choose(page, has, room = MOST_POINTS) {
  const { report, route, store } = page;
  const candidates = matching(report, report.ranked, route.get("filter")).filter((trial) => trial[has]);
  const isWanted = (/** @type {Trace} */ trace) => isUsage(trace) === (has === "has_usage");
  const subjects = subjectsOf(page, candidates, isWanted, room);
  const kinds = kindsOfTrace(report, subjects).filter(isWanted);
  const omission =
    kinds.length > 0
      ? leftOut(subjects.length, candidates.length, "trials: the running and the best. Filter for others.")
      : note(store.isLoading ? "Loading…" : "No trial that matches has anything to draw.");
  return { subjects, kinds, omission };
}

/** @param {Page} page */
export function curvesView(page) {
  const { route } = page;
  const { subjects, kinds, omission } = choose(page, "has_curves");
  const names = kinds.map(({ name }) => name);
  const metric = route.oneOf("metric", names);
  const chosen = kinds.filter(({ name }) => name === metric);
  return [
    card(
      "Curves",
      toolbar(select(route, "Metric", "metric", names, metric), filterBox(page), scaleSelect(route)),
      chosen.length > 0 && figures(page, subjects, chosen),
      omission,
    ),
    restartsCard(subjects),
  ];
}

/** @param {Page} page */
export function usageView(page) {
  const { subjects, kinds, omission } = choose(page, "has_usage", MOST_POINTS * 0.4);
  return card(
    "Memory, CPU and GPU use",
    toolbar(filterBox(page)),
    kinds.length > 0 && figures(page, subjects, kinds),
    omission,
    note(
      "A trial that is shorter than the telemetry interval has no samples. GPU figures are those of the whole device.",
    ),
  );
}

/** @param {Page} page */
export function leadingCurves(page, most = 2) {
  const { subjects, kinds, omission } = choose(page, "has_curves", MOST_POINTS * 0.4);
  return card("Curves", kinds.length > 0 && figures(page, subjects, kinds.slice(0, most)), omission);
}

/**
 * @param {Page} page
 * @param {Subject} subject
 */
export function trialCharts(page, subject) {
  const { report, route } = page;
  const kinds = kindsOfTrace(report, [subject]);
  const usage = kinds.filter(isUsage);
  const curves = kinds.filter((trace) => !isUsage(trace));
  const controls = toolbar(
    scaleSelect(route),
    curves.length > MOST_CHARTS && checkbox(route, `All ${curves.length} metrics`, "all"),
  );
  return [
    curves.length > 0 &&
      card(
        "Curves",
        controls,
        figures(page, [subject], route.get("all") ? curves : curves.slice(0, MOST_CHARTS)),
      ),
    usage.length > 0 && card("Memory, CPU and GPU use", figures(page, [subject], usage)),
  ];
}

import { isUsage, metricOf, restartsOf, thinningNote, traceChart } from "../charts/traces.js";
import { h } from "../dom.js";
import { linkToCell, filterTrials } from "../filter.js";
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
  truncationNote,
  legend,
  note,
  select,
  parameterLabels,
  table,
  toolbar,
  trialLink,
} from "../widgets.js";

/** @typedef {import("../charts/traces.js").PlottedTrial} PlottedTrial */

const MAX_TRIALS = 100;
// More points than this in one chart would make the page slow and the chart unreadable.
const MAX_POINTS = 20_000;
const MAX_RESTARTS = 50;
const MAX_CHARTS = 12;
const SCALES = ["auto", "linear", "log"];

/** @param {Page["route"]} route */
const scaleSelect = (route) => select(route, "Scale", "scale", SCALES, route.oneOf("scale", SCALES));

/**
 * Returns the trials to draw: the running ones and then the best, as far as their details have loaded and
 * their points fit the budget. The first few cells get a colour.
 * @param {Page} page
 * @param {Trial[]} candidates best first
 * @param {(trace: Trace) => boolean} isWanted
 * @param {number} pointBudget how many points one chart may have
 * @returns {PlottedTrial[]}
 */
function loadPlottedTrials({ report, detailsCache }, candidates, isWanted, pointBudget) {
  const trials = sortedBy(candidates, ({ status }) => Number(status !== "running")).slice(0, MAX_TRIALS);
  // Repeats share a colour. Colours are assigned in the spec's order, so that they do not swap when ranks do.
  const cellOf = (/** @type {Trial} */ trial) => keyOf(trial, report.axes);
  const leaders = [...groupBy(trials, cellOf).values()].slice(0, SERIES_COLOURS).map(([first]) => first);
  const coloured = sortedBy(leaders, (trial) => report.trials.indexOf(trial)).map(cellOf);
  return detailsCache.details(trials, "curves").flatMap((details, index) => {
    const trial = trials[index];
    const place = coloured.indexOf(cellOf(trial));
    const label = report.title(trial);
    if (!details || pointBudget <= 0) return [];
    pointBudget -= Math.max(0, ...details.traces.filter(isWanted).map(({ x }) => x.length));
    return { trial, details, label, colour: place < 0 ? undefined : seriesColour(place) };
  });
}

/**
 * Returns one trace for each metric that has a curve. The objective comes first, and incidental metrics last.
 * @param {Page["report"]} report
 * @param {PlottedTrial[]} plottedTrials
 */
function oneTracePerMetric(report, plottedTrials) {
  const traces = plottedTrials.flatMap(({ details }) => details.traces).filter(({ x }) => x.length > 1);
  const kinds = [...groupBy(traces, (trace) => `${isUsage(trace)} ${trace.name}`).values()].map(
    ([first]) => first,
  );
  return sortedBy(kinds, ({ name }) =>
    name === report.objective?.name ? 0 : report.metric(name).is_incidental ? 2 : 1,
  );
}

/**
 * @param {Page["report"]} report
 * @param {PlottedTrial[]} plottedTrials
 * @param {Trace[]} kinds
 */
function legendOf(report, plottedTrials, kinds) {
  const isShown = (/** @type {Trace} */ trace) => kinds.some(({ name }) => name === trace.name);
  const traces = plottedTrials.flatMap(({ details }) => details.traces).filter(isShown);
  const grey = plottedTrials.filter((plotted) => !plotted.colour).length;
  const devices = plottedTrials.length === 1 ? distinct(traces.flatMap(({ device }) => device ?? [])) : [];
  const entries = [
    ...[...groupBy(plottedTrials, (plotted) => plotted.colour)].map(([stroke, repeats]) => {
      const trials = repeats.map(({ trial }) => trial);
      const [example] = trials;
      const name = report.axes.length > 0 ? parameterLabels(report.axes, example) : shortId(example);
      const label = [
        h("a.plain", { href: linkToCell(report, { trials, example }) }, name),
        distinct(trials.map(({ status }) => status)).map((status) => status !== "ok" && badge(status)),
      ];
      return (
        plottedTrials.length > 1 &&
        stroke && { key: keyOf(example, report.axes), label, colour: stroke, kind: "line" }
      );
    }),
    ...devices.map(
      (device, index) =>
        devices.length > 1 && { label: `GPU ${device}`, colour: seriesColour(index), kind: "line" },
    ),
    grey > 0 && { label: countOf(grey, "other"), colour: colour("faint"), kind: "line" },
    plottedTrials.some(({ details }) => restartsOf(details).length > 0) &&
      kinds.some(({ axis }) => axis !== "sample") && {
        label: "restart",
        colour: colour("muted"),
        kind: "triangle",
      },
    traces.some((trace) => trace.superseded_attempt) && {
      label: "lost work",
      colour: colour(plottedTrials.length > 1 ? "muted" : "bad-fill"),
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
 * @param {PlottedTrial[]} plottedTrials
 * @param {Trace[]} kinds
 */
function figures({ report, route }, plottedTrials, kinds) {
  const isOne = kinds.length === 1;
  const charts = kinds.map((template) =>
    h(
      "figure",
      {},
      !isOne && h("figcaption", {}, metricOf(report, template).name),
      traceChart(report, plottedTrials, template, {
        scale: route.oneOf("scale", SCALES),
        height: isOne ? 380 : 260,
        hasTitle: isOne,
      }),
    ),
  );
  return [
    legendOf(report, plottedTrials, kinds),
    figureGrid(charts),
    thinningNote(
      plottedTrials.map(({ details }) => details),
      (trace) => kinds.some(({ name }) => name === trace.name),
    ),
  ];
}

/** @param {PlottedTrial[]} plottedTrials */
function restartsCard(plottedTrials) {
  const restarts = plottedTrials.flatMap(({ trial, details }) =>
    restartsOf(details).map((restart) => ({ trial, ...restart })),
  );
  const shown = restarts.slice(0, MAX_RESTARTS);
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
    truncationNote(shown.length, restarts.length, "restarts. Each trial's page has its own."),
  );
}

/**
 * Returns the trials that match the filter, one trace for each of their metrics, and a note on what is not
 * shown.
 * @param {Page} page
 * @param {"has_curves" | "has_usage"} has
 */
function selectTraces(page, has, pointBudget = MAX_POINTS) {
  const { report, route, detailsCache } = page;
  const candidates = filterTrials(report, report.ranked, route.get("filter")).filter((trial) => trial[has]);
  const isWanted = (/** @type {Trace} */ trace) => isUsage(trace) === (has === "has_usage");
  const plottedTrials = loadPlottedTrials(page, candidates, isWanted, pointBudget);
  const kinds = oneTracePerMetric(report, plottedTrials).filter(isWanted);
  const omission =
    kinds.length > 0
      ? truncationNote(
          plottedTrials.length,
          candidates.length,
          "trials: the running ones and the best. Use the filter to see others.",
        )
      : note(detailsCache.isLoading ? "Loading…" : "No matching trial has anything to draw.");
  return { plottedTrials, kinds, omission };
}

/**
 * Returns the Curves view, which draws one metric for many trials and lists their restarts.
 * @param {Page} page
 */
export function curvesView(page) {
  const { route } = page;
  const { plottedTrials, kinds, omission } = selectTraces(page, "has_curves");
  const names = kinds.map(({ name }) => name);
  const metric = route.oneOf("metric", names);
  const chosen = kinds.filter(({ name }) => name === metric);
  return [
    card(
      "Curves",
      toolbar(select(route, "Metric", "metric", names, metric), filterBox(page), scaleSelect(route)),
      chosen.length > 0 && figures(page, plottedTrials, chosen),
      omission,
    ),
    restartsCard(plottedTrials),
  ];
}

/**
 * Returns the Resources view, which draws the trials' use of memory, CPUs and GPUs.
 * @param {Page} page
 */
export function usageView(page) {
  const { plottedTrials, kinds, omission } = selectTraces(page, "has_usage", MAX_POINTS * 0.4);
  return card(
    "Memory, CPU and GPU use",
    toolbar(filterBox(page)),
    kinds.length > 0 && figures(page, plottedTrials, kinds),
    omission,
    note(
      "A trial that is shorter than the telemetry interval has no samples. GPU figures are those of the whole device.",
    ),
  );
}

/**
 * Returns a card with the curves of the most important metrics, for use in other views.
 * @param {Page} page
 */
export function topCurvesCard(page, maxCharts = 2) {
  const { plottedTrials, kinds, omission } = selectTraces(page, "has_curves", MAX_POINTS * 0.4);
  return card(
    "Curves",
    kinds.length > 0 && figures(page, plottedTrials, kinds.slice(0, maxCharts)),
    omission,
  );
}

/**
 * Returns the cards with one trial's curves and its use of resources.
 * @param {Page} page
 * @param {PlottedTrial} plotted
 */
export function trialCharts(page, plotted) {
  const { report, route } = page;
  const kinds = oneTracePerMetric(report, [plotted]);
  const usage = kinds.filter(isUsage);
  const curves = kinds.filter((trace) => !isUsage(trace));
  const controls = toolbar(
    scaleSelect(route),
    curves.length > MAX_CHARTS && checkbox(route, `All ${curves.length} metrics`, "all"),
  );
  return [
    curves.length > 0 &&
      card(
        "Curves",
        controls,
        figures(page, [plotted], route.get("all") ? curves : curves.slice(0, MAX_CHARTS)),
      ),
    usage.length > 0 && card("Memory, CPU and GPU use", figures(page, [plotted], usage)),
  ];
}

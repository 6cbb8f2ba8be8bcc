import { isUsage, metricOf } from "../charts/traces.js";
import { filterBox } from "../filter/box.js";
import { filterOf } from "../filter/filter.js";
import { formatNumber, quantity } from "../format.js";
import { distinct, groupBy, sortedBy } from "../lists.js";
import { keyOf } from "../report.js";
import { SERIES_COLOURS, seriesColour } from "../theme.js";
import { card, checkbox, truncationNote, note, select, toolbar } from "../widgets.js";
import { curveFigures, kindsOfTraces, scaleSelect } from "./curve_figures.js";
import { restartsCard } from "./restarts.js";

/** @typedef {import("../charts/traces.js").PlottedTrial} PlottedTrial */

const MAX_TRIALS = 100;
// More points than this in one chart would make the page slow and the chart unreadable.
const MAX_POINTS = 20_000;
const MAX_CHARTS = 12;

/**
 * Returns the trials to draw: those under way and then the best, as far as their details have loaded and
 * their points fit the budget. The first few cells get a colour.
 * @param {Page} page
 * @param {Trial[]} candidates best first
 * @param {(trace: Trace) => boolean} isWanted
 * @param {number} pointBudget how many points one chart may have
 * @returns {PlottedTrial[]}
 */
function loadPlottedTrials({ report, detailsCache }, candidates, isWanted, pointBudget) {
  // A pending trial that has attempts was cut off, and so has no value to be ranked by.
  const trials = sortedBy(candidates, ({ status, has_curves }) =>
    status === "running" ? 0 : !has_curves ? 3 : status === "pending" ? 1 : 2,
  ).slice(0, MAX_TRIALS);
  const loaded = detailsCache.details(trials, "curves").flatMap((details, index) => {
    if (!details || pointBudget <= 0) return [];
    pointBudget -= Math.max(0, ...details.traces.filter(isWanted).map(({ x }) => x.length));
    return { trial: trials[index], details, label: report.title(trials[index]) };
  });
  // Repeats share a colour. Colours are assigned in the spec's order, so that they do not swap when ranks do.
  const cellOf = (/** @type {Trial} */ trial) => (trial.is_member ? trial.key : keyOf(trial, report.axes));
  const drawn = loaded.filter(({ details }) => details.traces.some(isWanted)).map(({ trial }) => trial);
  const leaders = [...groupBy(drawn, cellOf).values()].slice(0, SERIES_COLOURS).map(([first]) => first);
  const coloured = sortedBy(leaders, (trial) => report.trials.indexOf(trial)).map(cellOf);
  return loaded.map((plotted) => {
    const place = coloured.indexOf(cellOf(plotted.trial));
    return { ...plotted, colour: place < 0 ? undefined : seriesColour(place) };
  });
}

/**
 * Returns the trials that match the filter, the kinds of their traces, and a note on what is not shown.
 * @param {Page} page
 * @param {"curves" | "usage"} wanted
 */
function selectTraces(page, wanted, pointBudget = MAX_POINTS) {
  const { report, detailsCache } = page;
  const candidates = filterOf(page)
    .select(report.ranked)
    .filter((trial) => (wanted === "usage" ? trial.has_usage : trial.attempts > 0));
  const isWanted = (/** @type {Trace} */ trace) => isUsage(trace) === (wanted === "usage");
  const plottedTrials = loadPlottedTrials(page, candidates, isWanted, pointBudget);
  const kinds = kindsOfTraces(report, plottedTrials).filter(isWanted);
  const omission =
    kinds.length > 0
      ? truncationNote(
          plottedTrials.length,
          candidates.length,
          "trials: those under way and the best. Use the filter to see others.",
        )
      : note(detailsCache.isLoading ? "Loading…" : "No matching trial has anything to draw.");
  return { plottedTrials, kinds, omission };
}

/**
 * Returns the Curves view, which draws one metric for many trials and lists their restarts.
 * @param {Page} page
 */
export function curvesView(page) {
  const { report, route } = page;
  const { plottedTrials, kinds, omission } = selectTraces(page, "curves");
  const names = distinct(kinds.map(({ name }) => name));
  const metric = route.oneOf("metric", names);
  const chosen = kinds.filter(({ name }) => name === metric);
  return [
    card(
      "Curves",
      toolbar(select(route, "Metric", "metric", names, metric), filterBox(page), scaleSelect(route)),
      chosen.length > 0 && curveFigures(page, plottedTrials, chosen),
      omission,
    ),
    restartsCard(report, plottedTrials),
  ];
}

/**
 * Returns the Resources view, which draws the trials' use of memory, CPUs and GPUs.
 * @param {Page} page
 */
export function usageView(page) {
  const { plottedTrials, kinds, omission } = selectTraces(page, "usage", MAX_POINTS * 0.4);
  return card(
    "Memory, CPU and GPU use",
    toolbar(filterBox(page)),
    kinds.length > 0 && curveFigures(page, plottedTrials, kinds),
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
  const { plottedTrials, kinds, omission } = selectTraces(page, "curves", MAX_POINTS * 0.4);
  const names = distinct(kinds.filter(({ x }) => x.length > 1).map(({ name }) => name));
  const shown = kinds.filter(({ name }) => names.slice(0, maxCharts).includes(name));
  return card(
    "Curves",
    shown.length > 0 && curveFigures(page, plottedTrials, shown),
    omission,
    truncationNote(maxCharts, names.length, "metrics. The tab Curves has the others."),
  );
}

/**
 * Returns the charts of some kinds of traces, and a note that gives the values of those with one sample.
 * @param {Page} page
 * @param {PlottedTrial[]} plottedTrials
 * @param {Trace[]} kinds
 */
function chartsOrValues(page, plottedTrials, kinds) {
  const isDrawn = (/** @type {Trace} */ { x }) => x.length > 1 || plottedTrials.length > 1;
  const values = kinds
    .filter((kind) => !isDrawn(kind))
    .map((trace) => {
      const { name, unit } = metricOf(page.report, trace);
      const step = trace.axis === "step" ? ` at step ${formatNumber(trace.x[0], 8)}` : "";
      return `${name} ${quantity(trace.y[0], unit)}${step}`;
    });
  return [
    kinds.some(isDrawn) && curveFigures(page, plottedTrials, kinds.filter(isDrawn)),
    values.length > 0 && note(`Not drawn, with only one sample: ${values.join("; ")}.`),
  ];
}

/**
 * Returns the cards with all the curves of one or two trials, and their use of resources.
 * @param {Page} page
 * @param {PlottedTrial[]} plottedTrials
 */
export function trialCharts(page, plottedTrials) {
  const { report, route } = page;
  const kinds = kindsOfTraces(report, plottedTrials);
  const usage = kinds.filter(isUsage);
  const curves = kinds.filter((trace) => !isUsage(trace));
  const shown = route.get("all") ? curves : curves.slice(0, MAX_CHARTS);
  const controls = toolbar(
    scaleSelect(route),
    curves.length > MAX_CHARTS && checkbox(route, `All ${curves.length} metrics`, "all"),
  );
  return [
    curves.length > 0 && card("Curves", controls, chartsOrValues(page, plottedTrials, shown)),
    usage.length > 0 && card("Memory, CPU and GPU use", chartsOrValues(page, plottedTrials, usage)),
  ];
}

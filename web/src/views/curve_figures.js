// Draws the curves of some trials, with a legend and notes on all that is left out.
import {
  AXIS_TITLES,
  coloursOfPlaces,
  isUsage,
  metricOf,
  placeOf,
  restartsOf,
  traceChart,
} from "../charts/traces.js";
import { h } from "../dom.js";
import { linkToCell } from "../filter/links.js";
import { countOf, withCommas } from "../format.js";
import { distinct, groupBy, sortedBy, sum } from "../lists.js";
import { shortId } from "../report.js";
import { badge } from "../status.js";
import { colour } from "../theme.js";
import { figureGrid, legend, note, parameterLabels, select, trialLink } from "../widgets.js";

/** @typedef {import("../charts/traces.js").PlottedTrial} PlottedTrial */

const MAX_NAMED = 5;
const SCALES = ["auto", "linear", "log"];

/** @param {Page["route"]} route */
export const scaleSelect = (route) => select(route, "Scale", "scale", SCALES, route.oneOf("scale", SCALES));

/** @param {Trace} trace */
const kindOf = ({ axis, name }) => `${axis} ${name}`;

/**
 * Returns the longest trace of each metric on each axis. The objective comes first, and incidental metrics and
 * those with only one sample come last.
 * @param {Page["report"]} report
 * @param {PlottedTrial[]} plottedTrials
 */
export function kindsOfTraces(report, plottedTrials) {
  const traces = plottedTrials.flatMap(({ details }) => details.traces);
  const kinds = [...groupBy(traces, kindOf).values()].map((same) =>
    same.reduce((longest, trace) => (trace.x.length > longest.x.length ? trace : longest)),
  );
  return sortedBy(kinds, ({ name, x }) =>
    x.length < 2 ? 3 : name === report.objective?.name ? 0 : report.metric(name).is_incidental ? 2 : 1,
  );
}

/**
 * Returns the legend's entry for the trials of one colour. Only its id tells a member of a population from the
 * others, since it takes over their parameters.
 * @param {Page["report"]} report
 * @param {PlottedTrial[]} repeats
 */
function entryFor(report, repeats) {
  const trials = repeats.map(({ trial }) => trial);
  const [example] = trials;
  const hasLabel = report.axes.length > 0 && !example.is_member;
  const name = [
    (trials.length === 1 || !hasLabel) && [shortId(example), " "],
    hasLabel && parameterLabels(report.axes, example),
  ];
  return [
    h("a.plain", { href: linkToCell(report, { trials, example }) }, name),
    distinct(trials.map(({ status }) => status)).map((status) => status !== "ok" && badge(status)),
  ];
}

/**
 * @param {Page["report"]} report
 * @param {PlottedTrial[]} plottedTrials
 * @param {(trace: Trace) => boolean} isShown
 */
function legendOf(report, plottedTrials, isShown) {
  const drawn = plottedTrials.filter(({ details }) => details.traces.some(isShown));
  const traces = drawn.flatMap(({ details }) => details.traces).filter(isShown);
  const isOne = plottedTrials.length === 1;
  const grey = drawn.filter((plotted) => !plotted.colour).length;
  const places = [...coloursOfPlaces(plottedTrials)].filter(([place]) =>
    traces.some((trace) => placeOf(trace) === place),
  );
  const entries = [
    ...[...groupBy(drawn, (plotted) => plotted.colour)].map(
      ([stroke, repeats]) =>
        !isOne &&
        stroke && {
          key: repeats[0].trial.key,
          label: entryFor(report, repeats),
          colour: stroke,
          kind: "line",
        },
    ),
    ...places.map(([label, stroke]) => ({ label, colour: stroke, kind: "line" })),
    grey > 0 && { label: countOf(grey, "other"), colour: colour("faint"), kind: "line" },
    drawn.some(({ details }) => restartsOf(details).length > 0) &&
      traces.some(({ axis }) => axis !== "sample") && {
        label: "restart",
        colour: colour("muted"),
        kind: "triangle",
      },
    traces.some((trace) => trace.superseded_attempt) && {
      label: grey > 0 ? "lost work, of the coloured trials only" : "lost work",
      colour: colour(isOne ? "bad-fill" : "muted"),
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
 * Returns a note on the trials that have no trace of a metric, or false if all have one.
 * @param {Page["report"]} report
 * @param {PlottedTrial[]} plottedTrials
 * @param {Trace} kind
 */
function absenceNote(report, plottedTrials, kind) {
  const absent = plottedTrials.filter(
    ({ details }) => !details.traces.some(({ name }) => name === kind.name),
  );
  const { name } = metricOf(report, kind);
  return (
    absent.length > 0 &&
    note(
      `Not drawn: ${countOf(absent.length, "trial")} with no sample of ${name}`,
      !isUsage(kind) && ", or only one that has no step",
      " (",
      absent.slice(0, MAX_NAMED).map(({ trial }, index) => [index > 0 && ", ", trialLink(trial)]),
      absent.length > MAX_NAMED ? " and others)." : ").",
    )
  );
}

/**
 * Returns a note on the points and curves that were left out, or false if none were.
 * @param {Details[]} all
 * @param {(trace: Trace) => boolean} isShown
 */
function thinningNote(all, isShown) {
  const traces = all.flatMap((details) => details.traces).filter(isShown);
  const [drawn, samples] = [sum(traces.map(({ x }) => x.length)), sum(traces.map((trace) => trace.samples))];
  const stepless = sum(traces.map((trace) => trace.without_step ?? 0));
  const dropped = sum(all.map((details) => details.traces_left_out));
  const sentences = [
    drawn < samples &&
      `Thinned to ${withCommas(drawn)} of ${countOf(samples, "point")}, keeping the highest and the lowest of each stretch.`,
    stepless > 0 && `Not drawn: ${countOf(stepless, "sample")} with no step.`,
    dropped > 0 && `There was no room for ${countOf(dropped, "more curve")}.`,
  ].filter(Boolean);
  return sentences.length > 0 && note(sentences.join(" "), " The command 'onward sql' has every point.");
}

/**
 * Returns a chart for each kind of trace. A metric that some trials report with steps and others without is of
 * two kinds.
 * @param {Page} page
 * @param {PlottedTrial[]} plottedTrials
 * @param {Trace[]} kinds
 */
export function curveFigures({ report, route }, plottedTrials, kinds) {
  const isOne = kinds.length === 1;
  const shownKinds = new Set(kinds.map(kindOf));
  const isShown = (/** @type {Trace} */ trace) => shownKinds.has(kindOf(trace));
  const charts = kinds.map((kind) => {
    const namesakes = kinds.filter(({ name }) => name === kind.name);
    return h(
      "figure",
      {},
      !isOne &&
        h(
          "figcaption",
          {},
          metricOf(report, kind).name,
          namesakes.length > 1 && ` by ${AXIS_TITLES[kind.axis]}`,
        ),
      traceChart(report, plottedTrials, kind, {
        scale: route.oneOf("scale", SCALES),
        height: isOne ? 380 : 260,
        hasTitle: isOne,
      }),
      kind === namesakes[0] && absenceNote(report, plottedTrials, kind),
    );
  });
  const hasNodes = plottedTrials.some(({ details }) =>
    details.traces.some((trace) => isShown(trace) && trace.node !== undefined),
  );
  return [
    // The legend names trials only if there are several.
    plottedTrials.length === 1 &&
      report.trials.length > 1 &&
      note(`Trial ${report.title(plottedTrials[0].trial)}`),
    legendOf(report, plottedTrials, isShown),
    figureGrid(charts),
    hasNodes && note("A trial on several nodes has a line for each of them, and none for their sum."),
    thinningNote(
      plottedTrials.map(({ details }) => details),
      isShown,
    ),
  ];
}

import { duration, formatNumber, formatParameter, quantity } from "../format.js";
import { distinct, extent, groupBy } from "../lists.js";
import { shortId } from "../report.js";
import { linkToTrial } from "../route.js";
import { colour, seriesColour } from "../theme.js";
import { numberAxis } from "./axes.js";
import { chart, dots, line } from "./chart.js";

/**
 * A trial whose curves are drawn. If it has no colour, it is drawn in grey behind the others.
 * @typedef {{trial: Trial, details: Details, label: string, colour?: string}} PlottedTrial
 */

const MAX_RULES = 12;
export const AXIS_TITLES = { step: "step", sample: "sample", seconds: "trial time" };

/** @type {Dictionary<Metric>} */
const USAGE = {
  rss_bytes: { name: "Memory", unit: "bytes" },
  cpu_cores: { name: "CPU cores in use", unit: "" },
  gpu_memory_used_bytes: { name: "GPU memory", unit: "bytes" },
  gpu_utilization_percent: { name: "GPU utilization", unit: "%" },
  gpu_power_w: { name: "GPU power", unit: "W" },
};

/**
 * Returns true if the trace shows the use of a resource, and false if it shows a metric that the trial
 * reported.
 * @param {Trace} trace
 */
export const isUsage = ({ axis }) => axis === "seconds";

/**
 * @param {Page["report"]} report
 * @param {Trace} trace
 */
export const metricOf = (report, trace) => (isUsage(trace) && USAGE[trace.name]) || report.metric(trace.name);

/**
 * Returns where a trace was measured, such as "node 1, GPU 0", or "" if that is all of the trial.
 * @param {Trace} trace
 */
export const placeOf = ({ node, device }) =>
  [node !== undefined && `node ${node}`, device && `GPU ${device}`].filter(Boolean).join(", ");

/**
 * Returns the colour of each of a lone trial's nodes and GPUs. It is empty if there is only one of them.
 * @param {PlottedTrial[]} plottedTrials
 */
export function coloursOfPlaces([only, ...others]) {
  const places =
    only && others.length === 0 ? distinct(only.details.traces.map(placeOf).filter(Boolean)) : [];
  return new Map(places.length > 1 ? places.map((place, index) => [place, seriesColour(index)]) : []);
}

/**
 * Returns each attempt after the first, with the reason why it was needed. Superseded attempts are ignored.
 * @param {Details} details
 */
export function restartsOf({ history = [] }) {
  const attempts = history.filter(({ superseded }) => !superseded);
  let seconds = 0;
  return attempts.slice(1).map((attempt, index) => {
    const before = attempts[index];
    const isPlain = !before.cause || ["pause", before.status].includes(before.cause);
    const why = isPlain
      ? before.signal && before.status !== "paused" && `signal ${before.signal}`
      : before.cause;
    const ending = why ? `${before.status} (${why.replaceAll("_", " ")})` : before.status;
    const cause = attempt.cloned_from ? `cloned ${shortId({ key: attempt.cloned_from })}` : ending;
    seconds += before.duration_s;
    return { attempt, before, cause, seconds, label: `${cause}, world size ${attempt.world_size}` };
  });
}

/**
 * Returns the y of the last finite point at or before `x`, or else of the first finite point.
 * @param {{x: number, y: number}[]} points
 * @param {number} x
 */
function heightAt(points, x) {
  const finite = points.filter(({ y }) => Number.isFinite(y));
  return (finite.findLast((point) => point.x <= x) ?? finite[0])?.y ?? NaN;
}

/**
 * Returns who trained a member of a population up to a step, and with which of the parameters that can differ.
 * @param {Page["report"]} report
 * @param {Details} details
 * @param {number} step
 */
function describeStage({ axes, overview }, { schedule = [] }, step) {
  const stage = schedule.findLast(({ from_step }) => from_step < step) ?? schedule[0];
  if (!stage) return [];
  const names = distinct([...overview.domains, ...axes].map(({ name }) => name));
  const values = names
    .filter((name) => Object.hasOwn(stage.params, name))
    .map((name) => `${name}=${formatParameter(stage.params[name])}`);
  return [`trained by ${shortId({ key: stage.trial })} with ${values.join(" ")}`];
}

/**
 * Returns the datasets and rules for one trace: its line, its restarts, and its first value that is not
 * finite.
 * @param {Page["report"]} report
 * @param {PlottedTrial} plotted
 * @param {Trace} trace
 * @param {{stroke: string, lostStroke: string, unit: string}} style
 */
function drawingOf(report, plotted, trace, { stroke, lostStroke, unit }) {
  const { axis, superseded_attempt: lostIn } = trace;
  const points = trace.x.map((x, index) => ({ x, y: Number(trace.y[index]) }));
  const name = [plotted.label, placeOf(trace), lostIn && `attempt ${lostIn}, lost`].filter(Boolean);
  /** @type {(point: {x: number, y: number}) => string[]} */
  const tip = ({ x, y }) => [
    name.join(", "),
    `${quantity(y, unit)} at ${isUsage(trace) ? duration(x) : `${axis} ${formatNumber(x, 8)}`}`,
    ...(plotted.trial.is_member && axis === "step" && !lostIn
      ? describeStage(report, plotted.details, x)
      : []),
  ];
  const link = linkToTrial(plotted.trial);
  if (lostIn)
    return {
      datasets: [line(points, lostStroke, { tip, borderDash: [2, 3], order: -1, borderWidth: 1.25 })],
      rules: [],
    };

  const restarts = (axis === "sample" ? [] : restartsOf(plotted.details)).map(
    ({ attempt, seconds, label }) => ({
      x: axis === "step" ? attempt.start_step : seconds,
      label,
    }),
  );
  const firstBad = points.find(({ y }) => !Number.isFinite(y));
  const gaps = firstBad ? [{ x: firstBad.x, label: String(firstBad.y) }] : [];
  /** @type {(marks: {x: number, label: string}[], pointStyle: string) => ReturnType<dots>} */
  const onLine = (marks, pointStyle) => {
    const data = marks.map(({ x, label }) => ({
      x,
      y: heightAt(points, x),
      tip: () => [plotted.label, label],
    }));
    return dots(data, stroke, {
      pointStyle,
      pointRadius: plotted.colour ? 5 : 3,
      borderWidth: 2,
      order: plotted.colour ? -2 : 1,
      isDerived: true,
      link,
    });
  };
  const lineStyle = {
    order: plotted.colour ? 0 : 2,
    borderWidth: plotted.colour ? 1.75 : 1,
    marksLonePoints: true,
    clip: 5,
  };
  return {
    datasets: [
      line(points, stroke, { tip, link, ...lineStyle }),
      onLine(restarts, "triangle"),
      onLine(gaps, "crossRot"),
    ],
    rules: plotted.colour ? [...restarts, ...gaps] : [],
  };
}

/**
 * Merges the rules that have the same x. A part that their labels share, such as the world size, is kept
 * once.
 * @param {{x: number, label: string}[]} rules
 */
function mergeRules(rules) {
  return [...groupBy(rules, ({ x }) => x)].map(([x, same]) => {
    const parts = distinct(same.flatMap(({ label }) => label.split(", ")).reverse());
    return { x, label: parts.reverse().join(", ") };
  });
}

/**
 * Returns true if all values are positive and most are below a twentieth of the highest. A loss that has
 * fallen far looks like this, and needs a log scale.
 * @param {number[]} values
 */
function isMostlyNearZero(values) {
  const [low, high] = extent(values);
  return low > 0 && values.filter((value) => value < high / 20).length > values.length / 2;
}

/**
 * Returns a chart of one metric for the given trials, with their restarts marked.
 * @param {Page["report"]} report
 * @param {PlottedTrial[]} plottedTrials
 * @param {Trace} template any trace of that metric
 * @param {{scale: string, height: number, hasTitle: boolean}} options
 */
export function traceChart(report, plottedTrials, template, { scale, height, hasTitle }) {
  const { name, unit } = metricOf(report, template);
  const placeColours = coloursOfPlaces(plottedTrials);
  const drawings = plottedTrials.flatMap((plotted) =>
    plotted.details.traces
      .filter((trace) => trace.name === template.name && trace.axis === template.axis)
      .filter((trace) => plotted.colour || !trace.superseded_attempt)
      .map((trace) => {
        const stroke = placeColours.get(placeOf(trace)) ?? plotted.colour ?? colour("faint");
        return drawingOf(report, plotted, trace, {
          stroke,
          lostStroke: plottedTrials.length > 1 ? stroke : colour("bad-fill"),
          unit,
        });
      }),
  );
  const rules = mergeRules(drawings.flatMap((drawing) => drawing.rules));
  const datasets = drawings.flatMap((drawing) => drawing.datasets).filter(({ data }) => data.length > 0);
  const isLog =
    scale === "auto"
      ? isMostlyNearZero(datasets.flatMap(({ data }) => data.map(({ y }) => y)))
      : scale === "log";
  const isLegible =
    rules.length <= MAX_RULES &&
    (plottedTrials.length === 1 || rules.every(({ label }) => label.length < 60));
  return chart({
    label: `${name} by ${AXIS_TITLES[template.axis]}`,
    datasets,
    x: numberAxis(
      AXIS_TITLES[template.axis],
      isUsage(template)
        ? { unit: "s", min: 0, margin: 0 }
        : { isWhole: true, margin: 0, beginAtZero: template.axis === "step" },
    ),
    y: numberAxis(hasTitle ? name : "", isUsage(template) ? { unit, min: 0 } : { unit, isLog }),
    rules: isLegible ? rules : [],
    height,
  });
}

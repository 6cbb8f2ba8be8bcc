import { axisDimension, numberDimension } from "../charts/dimensions.js";
import { parallelChart } from "../charts/parallel.js";
import { h } from "../dom.js";
import { filterBox } from "../filter/box.js";
import { filterOf } from "../filter/filter.js";
import { countOf, withCommas } from "../format.js";
import { asNumber, extent } from "../lists.js";
import { linkTo } from "../route.js";
import { isFinished, outcomeOf } from "../status.js";
import { metricColumn, table } from "../table.js";
import { colour } from "../theme.js";
import {
  card,
  legend,
  note,
  parameterLabels,
  stoppingNote,
  toolbar,
  trialLink,
  truncationNote,
} from "../widgets.js";

/** @typedef {import("../charts/dimensions.js").Dimension} Dimension */

const MAX_AXES = 16;
const MAX_LINES = 1000;
const MAX_LISTED = 20;

/** @type {(trial: Trial, metric: Metric) => number} */
const valueOf = ({ metrics, params }, { name }) => asNumber(metrics[name] ?? params[name]);

/**
 * Returns the kinds of lines that there are, the most important first.
 * @param {Page["report"]} report
 * @param {Trial[]} drawn
 * @param {Set<Trial>} selected
 */
function groupsOfLines(report, drawn, selected) {
  const leading = report.front.length > 0 ? report.front : report.rankedCells.slice(0, 1);
  const best = new Set(leading.flatMap(({ trials }) => trials));
  const width = selected.size > 200 ? 0.5 : 1.25;
  /** @type {{label: string, tone: string, width: number, has: (trial: Trial) => unknown}[]} */
  const kinds = [
    { label: "filtered out", tone: "faint", width: 0.5, has: (trial) => !selected.has(trial) },
    { label: "stopped early", tone: "muted", width, has: ({ status }) => status === "stopped" },
    { label: "ended badly", tone: "bad-fill", width, has: ({ likeness }) => likeness },
    { label: "breaks a constraint", tone: "series-4", width, has: ({ feasible }) => feasible === false },
    { label: "ok", tone: "series-0", width, has: (trial) => !best.has(trial) },
    {
      label: report.front.length > 0 ? "on the Pareto front" : "best",
      tone: "series-1",
      width: 2.5,
      has: () => true,
    },
  ];
  const kindOf = (/** @type {Trial} */ trial) => kinds.find(({ has }) => has(trial));
  return kinds
    .map((kind) => ({
      ...kind,
      stroke: colour(kind.tone),
      trials: drawn.filter((trial) => kindOf(trial) === kind),
    }))
    .filter(({ trials }) => trials.length > 0)
    .reverse();
}

/**
 * @param {Page} page
 * @param {Trial[]} selected
 */
function selectionCard({ report, route }, selected) {
  const shown = selected.slice(0, MAX_LISTED);
  const href = linkTo("trials", { filter: route.get("filter") });
  return card(
    `${countOf(selected.length, "trial")}, best first`,
    h("a.corner", { href }, "Open in Trials"),
    table(
      "Selected trials",
      [
        { title: "trial", cell: trialLink },
        { title: "status", cell: outcomeOf },
        ...report.objectives.map((metric) =>
          metricColumn(
            metric,
            (/** @type {Trial} */ { metrics, params }) => metrics[metric.name] ?? params[metric.name],
          ),
        ),
        { title: "parameters", kind: "prose", cell: (trial) => parameterLabels(report.axes, trial) },
      ],
      shown,
      { keyOf: ({ key }) => key, all: selected },
    ),
    truncationNote(shown.length, selected.length, "trials. The CSV has them all."),
  );
}

/**
 * Returns the Parallel view, which draws each trial as a line through its parameters and its objectives. A drag
 * along an axis only writes tests into the filter, so the address holds it and a keyboard can do the same.
 * @param {Page} page
 */
export function parallelView(page) {
  const { report, route } = page;
  const filter = filterOf(page);
  const trials = report.ranked.filter(
    ({ status }) => isFinished(status) && !["skipped", "cancelled"].includes(status),
  );
  const selected = new Set(filter.select(trials));
  const drawn = [...selected, ...trials.filter((trial) => !selected.has(trial))].slice(0, MAX_LINES);
  const axes = report.axes.filter((axis) => !report.objectives.some(({ name }) => name === axis.name));
  const dimensions = [
    ...axes.slice(0, MAX_AXES).map((axis) => axisDimension(report, axis, trials)),
    ...report.objectives.map((metric) => numberDimension(metric, (trial) => valueOf(trial, metric), trials)),
  ];
  /** @type {(dimension: Dimension) => number[] | undefined} */
  const brushOf = ({ name, placeOf }) => {
    const own = filter.conditions.filter((term) => term.name === name && term.operator !== "!=");
    const passing = trials.filter((trial) => own.every(({ matches }) => matches?.(trial)));
    const range = extent(passing.map(placeOf));
    return own.length > 0 && range[0] <= range[1] ? range : undefined;
  };
  /** @type {(dimension: Dimension, range?: number[]) => void} */
  const onBrush = ({ name, testsFor }, range) => {
    const others = filter.conditions.filter((term) => term.name !== name).map(({ text }) => text);
    route.set({ filter: [...others, ...(range ? testsFor(range[0], range[1]) : [])].join(" ") });
  };
  const groups = groupsOfLines(report, drawn, selected);
  const undrawn = report.trials.length - trials.length;
  return [
    card(
      "Parallel coordinates",
      toolbar(
        filterBox(page),
        h("span.note", {}, "Drag along an axis to select a range, and click it to clear that."),
      ),
      legend(groups.map(({ label, stroke }) => ({ label, colour: stroke, kind: "line" }))),
      parallelChart({ dimensions, groups, brushOf, onBrush }),
      truncationNote(
        drawn.length,
        trials.length,
        "trials: the best, and those that the filter selects first.",
      ),
      truncationNote(MAX_AXES, axes.length, "parameters. The filter can test the others."),
      undrawn > 0 && note(`Not drawn: ${withCommas(undrawn)} unfinished, skipped or cancelled.`),
      stoppingNote(drawn),
      trials.some(({ is_member }) => is_member) &&
        note("Each member of the population is drawn at its latest parameters."),
    ),
    selectionCard(page, [...selected]),
  ];
}

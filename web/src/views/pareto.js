import { numberAxis } from "../charts/axes.js";
import { chart, dots } from "../charts/chart.js";
import { countOf, quantity, withCommas } from "../format.js";
import { asNumber, suitsLogScale } from "../lists.js";
import { linkToTrial } from "../route.js";
import { countByStatus, leftOutBadges } from "../status.js";
import { metricColumn, table } from "../table.js";
import { colour } from "../theme.js";
import {
  card,
  caution,
  figureGrid,
  legend,
  note,
  parameterLabels,
  trialLink,
  truncationNote,
} from "../widgets.js";

const MAX_LISTED = 12;

/**
 * Returns each kind of point, with each point's trial and its value on every objective.
 * @param {Page["report"]} report
 * @param {Metric[]} objectives
 */
function pointsByKind(report, objectives) {
  /** @param {boolean} isOnFront */
  const cells = (isOnFront) =>
    report.rankedCells
      .filter(({ statistic }) => statistic.is_on_front === isOnFront)
      .map(({ trials, statistic }) => ({
        trial: trials[0],
        values: [statistic.mean, ...(statistic.other_means ?? [])],
      }));
  const infeasible = report.trials
    .filter(({ feasible }) => feasible === false)
    .map((trial) => ({
      trial,
      values: objectives.map(({ name }) => asNumber(trial.metrics[name] ?? trial.params[name])),
    }));
  return [
    {
      label: "on the front",
      tone: "series-1",
      kind: "diamond",
      style: { pointStyle: "rectRot", pointRadius: 7, order: -1 },
      points: cells(true),
    },
    { label: "behind it", tone: "series-0", kind: "dot", style: { pointRadius: 4 }, points: cells(false) },
    {
      label: "breaks a constraint",
      tone: "muted",
      kind: "cross",
      style: { pointStyle: "crossRot", pointRadius: 4, borderWidth: 2, order: 1 },
      points: infeasible,
    },
  ].filter(({ points }) => points.length > 0);
}

/**
 * Returns a card that draws the cells on each pair of objectives, with the Pareto front marked.
 * @param {Page} page
 */
export function paretoCard({ report }) {
  const { objectives } = report;
  const kinds = pointsByKind(report, objectives);
  /** @param {number} index */
  const axisOf = (index) => {
    const { name, unit, goal } = objectives[index];
    const isLog = suitsLogScale(kinds.flatMap(({ points }) => points.map(({ values }) => values[index])));
    return numberAxis(`${name} (${goal === "max" ? "higher" : "lower"} is better)`, { unit, isLog });
  };
  /** @type {(x: number, y: number) => Tag} */
  const figureOf = (x, y) =>
    chart({
      label: `${objectives[y].name} against ${objectives[x].name}`,
      datasets: kinds.map(({ tone, style, points }) =>
        dots(
          points.map(({ trial, values }) => ({
            x: values[x],
            y: values[y],
            link: linkToTrial(trial),
            tip: () => [
              report.title(trial),
              ...objectives.map(({ name, unit }, i) => `${name} ${quantity(values[i], unit)}`),
            ],
          })),
          colour(tone),
          style,
        ),
      ),
      x: axisOf(x),
      y: axisOf(y),
    });
  const figures = objectives.flatMap((_, y) => objectives.slice(0, y).map((__, x) => figureOf(y, x)));
  const absent = report.trials.filter(
    (trial) => !report.eligibleTrials.has(trial) && trial.feasible !== false,
  );
  const omissions = countByStatus(absent.map(({ status }) => status)).map(
    ([status, count]) => `${withCommas(count)} ${status}`,
  );
  return card(
    "The Pareto front",
    legend(kinds.map(({ label, tone, kind }) => ({ label, kind, colour: colour(tone) }))),
    figures.length > 1 ? figureGrid(figures) : figures,
    figures.length > 1 &&
      note("A cell of the front may look beaten on one pair, since it is better on another objective."),
    omissions.length > 0 && note(`Not drawn: the trials that have no rank (${omissions.join(", ")}).`),
  );
}

/**
 * Returns the overview's card that lists the front, in place of one winner.
 * @param {Page["report"]} report
 */
export function frontCard(report) {
  const shown = report.front.slice(0, MAX_LISTED);
  /** @type {import("../table.js").Column<(typeof shown)[number]>[]} */
  const values = report.objectives.map((metric, index) =>
    metricColumn(metric, ({ statistic }) => [statistic.mean, ...(statistic.other_means ?? [])][index]),
  );
  return card(
    "What won",
    note(
      `The Pareto front has ${countOf(report.front.length, "cell")}, which no other beats on every objective.`,
    ),
    table(
      "Pareto front",
      [
        { title: "trial", cell: ({ trials }) => trialLink(trials[0]) },
        ...values,
        {
          title: "parameters",
          kind: "prose",
          cell: ({ trials, statistic }) => [
            parameterLabels(report.axes, trials[0]),
            leftOutBadges(statistic),
          ],
        },
      ],
      shown,
      { keyOf: ({ trials }) => trials[0].key, all: report.front },
    ),
    report.overview.doubts_about_winner.map((doubt) => caution(`of the first, ${doubt}`)),
    truncationNote(shown.length, report.front.length, "cells. 'onward best' lists them all."),
  );
}

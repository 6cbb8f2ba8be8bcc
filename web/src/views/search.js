import { categoryAxis, numberAxis } from "../charts/axes.js";
import { groupedBars } from "../charts/bars.js";
import { chart, dots, line } from "../charts/chart.js";
import { RunClock } from "../clock.js";
import { h } from "../dom.js";
import { countOf, formatParameter, quantity } from "../format.js";
import { asNumber, distinct, extent, groupBy, suitsLogScale } from "../lists.js";
import { linkToTrial } from "../route.js";
import { isFinished } from "../status.js";
import { colour } from "../theme.js";
import { card, caution, figureGrid, legend, note, select, stoppingNote, toolbar } from "../widgets.js";
import { topCurvesCard } from "./curves.js";
import { paretoCard } from "./pareto.js";
import { lineageCard, scheduleCard } from "./population.js";

// Each kind of trial has its own shape, so that colour is not the only thing that distinguishes it.
const STYLES = {
  best: {
    label: "best",
    colour: "series-1",
    kind: "diamond",
    pointOptions: { pointStyle: "rectRot", pointRadius: 7, order: -1 },
  },
  front: {
    label: "on the Pareto front",
    colour: "series-1",
    kind: "diamond",
    pointOptions: { pointStyle: "rectRot", pointRadius: 7, order: -1 },
  },
  ok: { label: "ok", colour: "series-0", kind: "dot", pointOptions: {} },
  stopped: {
    label: "stopped early",
    colour: "muted",
    kind: "ring",
    pointOptions: { backgroundColor: "transparent", order: 1 },
  },
  infeasible: {
    label: "breaks a constraint",
    colour: "muted",
    kind: "cross",
    pointOptions: { pointStyle: "crossRot", borderWidth: 2, order: 1 },
  },
  other: {
    label: "ended badly, at its last value",
    colour: "bad-fill",
    kind: "cross",
    pointOptions: { pointStyle: "crossRot", borderWidth: 2 },
  },
};

/**
 * Returns the finished trials that have a score, and what a scatter plot of their scores needs.
 * @param {Page} page
 */
function scatterOf({ report, route }) {
  const objective = report.objective ?? { name: "", unit: "" };
  const finished = report.trials.filter(({ status }) => isFinished(status));
  const trials = finished.filter((trial) => Number.isFinite(report.scoreOf(trial)));
  const leading = report.front.length > 0 ? report.front : report.rankedCells.slice(0, 1);
  const best = new Set(leading.map((cell) => cell.trials[0]));
  /** @param {Trial} trial */
  const styleOf = (trial) => {
    if (best.has(trial)) return report.front.length > 0 ? STYLES.front : STYLES.best;
    if (trial.feasible === false) return STYLES.infeasible;
    return trial.status === "ok" ? STYLES.ok : trial.status === "stopped" ? STYLES.stopped : STYLES.other;
  };
  const kinds = [...groupBy(trials, styleOf)];
  const scale = route.oneOf(
    "scale",
    suitsLogScale(trials.map((trial) => report.scoreOf(trial))) ? ["log", "linear"] : ["linear", "log"],
  );
  /** @type {(trial: Trial, x: number | string) => ChartPart} */
  const pointOf = (trial, x) => ({
    x,
    y: report.scoreOf(trial),
    link: linkToTrial(trial),
    tip: () => [
      report.title(trial),
      `${objective.name} ${quantity(report.scoreOf(trial), objective.unit)}, ${trial.status}`,
    ],
  });
  const unscored = finished.length - trials.length;
  const begun = report.trials.filter(({ status, attempts }) => !isFinished(status) && attempts > 0).length;
  const omissions = [
    unscored > 0 && `${countOf(unscored, "trial")} with no finite ${objective.name}`,
    begun > 0 && countOf(begun, "unfinished trial"),
  ].filter(Boolean);
  return {
    objective,
    trials,
    scale,
    legendEntries: kinds.map(([{ label, kind, colour: name }]) => ({ label, kind, colour: colour(name) })),
    axis: () => numberAxis(objective.name, { unit: objective.unit, isLog: scale === "log" }),
    omission: [omissions.length > 0 && note(`Not drawn: ${omissions.join(", and ")}.`), stoppingNote(trials)],
    /** @param {(trial: Trial) => number | string} xOf returns NaN for a trial that is not to be drawn */
    datasets: (xOf) =>
      kinds.map(([kind, some]) =>
        dots(
          some.map((trial) => pointOf(trial, xOf(trial))).filter(({ x }) => !Number.isNaN(x)),
          colour(kind.colour),
          { pointRadius: trials.length > 500 ? 1.5 : 4, ...kind.pointOptions },
        ),
      ),
  };
}

/**
 * Returns a card that draws each trial's score at the time when it ended, and the best result so far.
 * @param {Page} page
 */
export function progressCard(page) {
  const { report } = page;
  const { objective, legendEntries, axis, datasets, omission } = scatterOf(page);
  const clock = new RunClock(report.overview.spans);
  const ends = new Map(
    report.overview.spans.map((span) => [report.trials[span.row], clock.at(span.start) + span.duration]),
  );
  const endOf = (/** @type {Trial} */ trial) => ends.get(trial) ?? 0;
  const sign = objective.goal === "max" ? -1 : 1;
  /** @type {{x: number, y: number}[]} */
  const records = [];
  // A cell's result is the mean of its repeats, and counts from the time when the last of them ended.
  const results = report.rankedCells.map(({ trials, statistic }) => ({
    x: extent(trials.map(endOf))[1],
    y: statistic.mean,
  }));
  for (const result of results.sort((a, b) => a.x - b.x)) {
    if (records.every((record) => sign * result.y < sign * record.y)) records.push(result);
  }
  const steps = [...records, ...records.slice(-1).map(({ y }) => ({ x: clock.length, y }))];
  return card(
    `The best ${objective.name} over time`,
    legend([...legendEntries, { label: "best so far", colour: colour("series-1"), kind: "line" }]),
    chart({
      label: `The best ${objective.name} over time`,
      datasets: [
        ...datasets(endOf),
        line(steps, colour("series-1"), { stepped: true, order: 2, isDerived: true }),
      ],
      x: numberAxis("time at which the trial ended", { unit: "s", min: 0, margin: 0 }),
      y: axis(),
      rules: clock.rules(),
    }),
    omission,
  );
}

/** @param {Page} page */
function parametersCard(page) {
  const { report } = page;
  const { objective, trials, legendEntries, axis, datasets, omission } = scatterOf(page);
  const figures = report.axes.map((each) => {
    const values = report.valuesOf(each);
    const given = trials.map(each.of).filter((value) => value !== undefined);
    const numbers = distinct(given.map(asNumber));
    const scale = report.overview.domains.find(({ name }) => name === each.name)?.scale;
    const isCategory = !scale || scale === "category" || numbers.some(Number.isNaN);
    const lacking = isCategory ? 0 : trials.length - given.length;
    const figure = chart({
      label: `${objective.name} by ${each.name}`,
      datasets: datasets((trial) =>
        isCategory ? String(values.indexOf(each.of(trial))) : asNumber(each.of(trial)),
      ),
      x: isCategory
        ? categoryAxis(each.name, values.map(formatParameter))
        : numberAxis(each.name, { isLog: scale === "logarithmic", isWhole: numbers.every(Number.isInteger) }),
      y: axis(),
      height: 260,
    });
    return h(
      "figure",
      {},
      figure,
      lacking > 0 && note(`Not drawn: ${countOf(lacking, "trial")} with no ${each.name}.`),
    );
  });
  return card(
    `Each parameter against ${objective.name}`,
    legend(legendEntries),
    figureGrid(figures),
    omission,
    report.overview.domains.some((domain) => domain.is_mutated) &&
      note("Each member of the population is drawn at its latest parameters."),
  );
}

/** @param {Page["report"]} report */
function importanceCard({ objective, overview: { importance } }) {
  if (!objective || !importance || importance.entries.length < 2) return null;
  const bars = importance.entries.map(({ share }) => ({
    value: 100 * share,
    caption: `${(100 * share).toFixed(1)}%`,
  }));
  return card(
    `What matters to ${objective.name}`,
    groupedBars({
      title: "importance, in percent",
      rows: importance.entries.map(({ param }) => param),
      series: [{ name: "", bars }],
    }),
    importance.warnings.map(caution),
  );
}

/**
 * Returns the Search view, which shows the objective over time and against each parameter.
 * @param {Page} page
 */
export function searchView(page) {
  const { report, route } = page;
  const { objective, trials, scale } = scatterOf(page);
  const isPopulation = report.overview.spans.some(({ leg }) => leg);
  return [
    isPopulation && [lineageCard(page), scheduleCard(page), topCurvesCard(page, 1)],
    trials.length === 0
      ? note(`No trial has finished with a value for ${objective.name} yet.`)
      : [
          report.front.length > 0 && paretoCard(page),
          toolbar(select(route, `Scale of ${objective.name}`, "scale", ["linear", "log"], scale)),
          progressCard(page),
          importanceCard(report),
          report.axes.length > 0 && parametersCard(page),
        ],
  ];
}

import { categoryAxis, numberAxis } from "../charts/axes.js";
import { chart, dots, line } from "../charts/chart.js";
import { Clock } from "../clock.js";
import { countOf, parameter, quantity } from "../format.js";
import { asNumber, distinct, extent, groupBy, spansDecades } from "../lists.js";
import { linkToTrial } from "../route.js";
import { isFinished } from "../status.js";
import { colour } from "../theme.js";
import { card, figureGrid, legend, note, select, toolbar } from "../widgets.js";
import { leadingCurves } from "./curves.js";
import { lineageCard, scheduleCard } from "./population.js";

// Each has a shape of its own.
const LOOKS = {
  best: {
    label: "best",
    colour: "series-1",
    kind: "diamond",
    look: { pointStyle: "rectRot", pointRadius: 7, order: -1 },
  },
  ok: { label: "ok", colour: "series-0", kind: "dot", look: {} },
  stopped: {
    label: "stopped early",
    colour: "muted",
    kind: "ring",
    look: { backgroundColor: "transparent", order: 1 },
  },
  other: {
    label: "ended badly, at its last value",
    colour: "bad-fill",
    kind: "cross",
    look: { pointStyle: "crossRot", borderWidth: 2 },
  },
};

/**
 * The finished trials that have a score, and how to draw them.
 * @param {Page} page
 */
function scatterOf({ report, route }) {
  const aim = report.aim ?? { name: "", unit: "" };
  const finished = report.trials.filter(({ status }) => isFinished(status));
  const trials = finished.filter((trial) => Number.isFinite(report.scoreOf(trial)));
  const [best] = report.contenders;
  const kinds = [
    ...groupBy(trials, (trial) =>
      trial === best
        ? LOOKS.best
        : trial.status === "ok"
          ? LOOKS.ok
          : trial.status === "stopped"
            ? LOOKS.stopped
            : LOOKS.other,
    ),
  ];
  const scale = route.oneOf(
    "scale",
    spansDecades(trials.map((trial) => report.scoreOf(trial))) ? ["log", "linear"] : ["linear", "log"],
  );
  /** @type {(trial: Trial, x: number | string) => ChartPart} */
  const pointOf = (trial, x) => ({
    x,
    y: report.scoreOf(trial),
    link: linkToTrial(trial),
    tip: () => [
      report.title(trial),
      `${aim.name} ${quantity(report.scoreOf(trial), aim.unit)}, ${trial.status}`,
    ],
  });
  const unscored = finished.length - trials.length;
  return {
    aim,
    trials,
    scale,
    keys: kinds.map(([{ label, kind, colour: name }]) => ({ label, kind, colour: colour(name) })),
    axis: () => numberAxis(aim.name, { unit: aim.unit, isLog: scale === "log" }),
    omission: unscored > 0 && note(`Not drawn: ${countOf(unscored, "trial")} with no finite ${aim.name}.`),
    /** @param {(trial: Trial) => number | string} xOf */
    datasets: (xOf) =>
      kinds.map(([kind, some]) =>
        dots(
          some.map((trial) => pointOf(trial, xOf(trial))),
          colour(kind.colour),
          { pointRadius: trials.length > 500 ? 1.5 : 4, ...kind.look },
        ),
      ),
  };
}

/** @param {Page} page */
export function progressCard(page) {
  const { report } = page;
  const { aim, keys, axis, datasets, omission } = scatterOf(page);
  const clock = new Clock(report.overview.spans);
  const ends = new Map(
    report.overview.spans.map((span) => [report.trials[span.row], clock.at(span.start) + span.duration]),
  );
  const endOf = (/** @type {Trial} */ trial) => ends.get(trial) ?? 0;
  const sign = aim.goal === "max" ? -1 : 1;
  /** @type {{x: number, y: number}[]} */
  const records = [];
  // A cell counts with its mean, from when the last of its repeats ended.
  const results = report.standings.map(({ trials, statistic }) => ({
    x: extent(trials.map(endOf))[1],
    y: statistic.mean,
  }));
  for (const result of results.sort((a, b) => a.x - b.x)) {
    if (records.every((record) => sign * result.y < sign * record.y)) records.push(result);
  }
  const steps = [...records, ...records.slice(-1).map(({ y }) => ({ x: clock.length, y }))];
  return card(
    `The best ${aim.name} over time`,
    legend([...keys, { label: "best so far", colour: colour("series-1"), kind: "line" }]),
    chart({
      label: `The best ${aim.name} over time`,
      datasets: [...datasets(endOf), line(steps, colour("series-1"), { stepped: true, order: 2 })],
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
  const { aim, trials, keys, axis, datasets } = scatterOf(page);
  const figures = report.axes.map((each) => {
    const values = report.valuesOf(each);
    const numbers = distinct(trials.map((trial) => asNumber(each.of(trial))));
    const scale = report.overview.domains.find(({ name }) => name === each.name)?.scale;
    const isCategory = !scale || scale === "category" || numbers.some(Number.isNaN);
    return chart({
      label: `${aim.name} by ${each.name}`,
      datasets: datasets((trial) =>
        isCategory ? String(values.indexOf(each.of(trial))) : asNumber(each.of(trial)),
      ),
      x: isCategory
        ? categoryAxis(each.name, values.map(parameter))
        : numberAxis(each.name, { isLog: scale === "logarithmic", isWhole: numbers.every(Number.isInteger) }),
      y: axis(),
      height: 260,
    });
  });
  return card(
    `Each parameter against ${aim.name}`,
    legend(keys),
    figureGrid(figures),
    report.overview.domains.some((domain) => domain.is_mutated) &&
      note("A member is drawn at its last parameters."),
  );
}

/** @param {Page} page */
export function searchView(page) {
  const { report, route } = page;
  const { aim, trials, scale } = scatterOf(page);
  const isPopulation = report.overview.spans.some(({ leg }) => leg);
  return [
    isPopulation && [lineageCard(page), scheduleCard(page), leadingCurves(page, 1)],
    trials.length === 0
      ? note(`No trial has finished with a value for ${aim.name} yet.`)
      : [
          toolbar(select(route, `Scale of ${aim.name}`, "scale", ["linear", "log"], scale)),
          progressCard(page),
          report.axes.length > 0 && parametersCard(page),
        ],
  ];
}

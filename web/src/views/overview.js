import { h } from "../dom.js";
import { countOf, dateAndTime, duration, withCommas } from "../format.js";
import { distinct, extent, sum } from "../lists.js";
import { linkTo } from "../route.js";
import { badge, isFinished, countByStatus, toneOf } from "../status.js";
import { durationColumn, metricColumn, table } from "../table.js";
import {
  card,
  warningsCard,
  definitionList,
  truncationNote,
  parameterLabels,
  trialLink,
} from "../widgets.js";
import { comparisonSummary } from "./comparison.js";
import { topCurvesCard } from "./curves.js";
import { failuresCard } from "./failures.js";
import { historySummary } from "./history.js";
import { heatMapCard, isHeatMapNarrow } from "./matrix.js";
import { paretoCard } from "./pareto.js";
import { lineageCard } from "./population.js";
import { progressCard } from "./search.js";
import { speedupCard } from "./speedups.js";
import { goodputOf } from "./timeline.js";
import { winnersCard } from "./winners.js";

const MAX_SOURCES = 20;
const MAX_RUNNING = 16;

/**
 * Returns the state of the runs in a few words, followed by advice if the user must act.
 * @param {Page["report"]} report
 * @param {number} unfinished
 */
function describeState({ runs }, unfinished) {
  const states = runs.map(({ standing }) => standing);
  if (states.includes("active")) return ["Running"];
  if (states.includes("orphaned"))
    return ["Running with no coordinator", "'onward run' adopts the running trials."];
  if (unfinished === 0) return ["Finished"];
  return [states.includes("cut short") ? "Cut short" : "Stopped", "'onward run' resumes the run."];
}

/** @param {Page["report"]} report */
function headlineCard(report) {
  const { spans, sources } = report.overview;
  const undrawn = Array(sum(report.runs.map((run) => run.undrawn))).fill("pending");
  const statuses = [...report.trials.map(({ status }) => status), ...undrawn];
  const counts = countByStatus(statuses);
  const finished = statuses.filter(isFinished).length;
  const [state, advice] = describeState(report, statuses.length - finished);
  const all = countOf(statuses.length, "trial");
  const progress = finished === statuses.length ? all : `${withCommas(finished)} of ${all} done`;
  const [began, ended] = extent(spans.flatMap((span) => [span.start, span.start + span.duration]));
  const { total, share, restarts } = goodputOf(spans);
  const hosts = distinct(report.trials.flatMap((trial) => trial.host ?? []));
  const models = distinct(report.trials.flatMap((trial) => trial.accelerator_model ?? []));
  return h(
    "section.card.headline",
    { "aria-label": "Progress" },
    h("h2", {}, `${state}: ${progress}`, advice && h("span.note", {}, ` ${advice}`)),
    h(
      "div.shares",
      { "aria-hidden": true },
      counts.map(([status, count]) =>
        h(`span.${toneOf(status)}`, { style: `flex-grow: ${count}`, title: status }),
      ),
    ),
    h(
      "p.counts",
      {},
      counts.map(([status, count]) =>
        h("a", { key: status, href: linkTo("trials", { status }) }, badge(status, count)),
      ),
    ),
    definitionList([
      spans.length > 0 && ["Began", dateAndTime(began)],
      spans.length > 0 && ["Elapsed", duration(ended - began)],
      spans.length > 0 && ["Trial time", duration(total)],
      spans.length > 0 && ["Work kept", share],
      restarts > 0 && ["Restarts", withCommas(restarts)],
      sources.length > 1 && ["Sources", withCommas(sources.length)],
      hosts.length > 1 && ["Hosts", withCommas(hosts.length)],
      ["Hardware", models.join(", ")],
    ]),
  );
}

/** @param {Page["report"]} report */
function runningCard({ overview, trials, axes }) {
  const running = overview.spans.filter(({ status }) => status === "running");
  const shown = running.slice(0, MAX_RUNNING);
  const reported = overview.metrics.filter(({ name }) =>
    shown.some(({ row }) => name in trials[row].metrics),
  );
  /** @type {import("../table.js").Column<Span>[]} */
  const latest = reported
    .slice(0, 3)
    .map((metric) => metricColumn(metric, ({ row }) => trials[row].metrics[metric.name]));
  const list = table(
    "Running trials",
    [
      { title: "trial", cell: ({ row }) => trialLink(trials[row]) },
      axes.length > 0 && {
        title: "parameters",
        kind: "prose",
        cell: ({ row }) => parameterLabels(axes, trials[row]),
      },
      { title: "where", cell: ({ place }) => place },
      { title: "attempt", kind: "number", cell: ({ attempt }) => attempt },
      durationColumn("running for", (span) => Math.round(span.duration)),
      ...latest,
    ],
    shown,
    { keyOf: ({ row }) => trials[row].key, all: running },
  );
  return (
    shown.length > 0 &&
    card("Running now", list, truncationNote(shown.length, running.length, "running trials."))
  );
}

/**
 * Returns the kind of figure that is most informative for this run. A matrix gets a heat map with another figure beside it.
 * @param {Page["report"]} report
 */
function kindOfMainFigure({ overview, axes, trials, cells, front }) {
  if (overview.spans.some(({ leg }) => leg)) return "lineage";
  if (front.length > 0) return "front";
  if (overview.is_tuning) return "search";
  // The overview could show only a corner of a large matrix, so it prefers that run's curves.
  const prefersCurves = cells.length > 256 && trials.some((trial) => trial.has_curves);
  return axes.length > 1 && !prefersCurves ? "matrix" : "plain";
}

/**
 * Returns the notes that no other card of the overview shows.
 * @param {Page["report"]} report
 */
function remainingNotes(report) {
  const { notes, comparison, speedups, speedup_note, doubts_about_winner } = report.overview;
  const ofSpeedups =
    kindOfMainFigure(report) === "matrix" && speedups.length > 0
      ? [...speedups[0].warnings, speedup_note]
      : [];
  const shown = [...ofSpeedups, ...doubts_about_winner, ...(comparison?.alerts ?? [])];
  return notes.filter((line) => !shown.includes(line));
}

/** @param {Page} page */
function mainFigure(page) {
  const { overview, axes, trials } = page.report;
  const hasCurves = trials.some((trial) => trial.has_curves);
  const kind = kindOfMainFigure(page.report);
  if (kind === "lineage") return lineageCard(page);
  if (kind === "front") return paretoCard(page);
  if (kind === "search")
    return page.report.rankedCells.length > 0 ? progressCard(page) : hasCurves && topCurvesCard(page);
  if (kind === "matrix") {
    const beside =
      overview.speedups.length > 0
        ? speedupCard(page.report, overview.speedups[0], 24)
        : hasCurves && topCurvesCard(page, 1);
    return h(isHeatMapNarrow(page) ? "div.pair" : "div.stack", {}, heatMapCard(page), beside);
  }
  return hasCurves ? topCurvesCard(page) : axes.length > 0 && heatMapCard(page);
}

/** @param {Page["report"]} report */
function sourcesCard({ overview: { sources } }) {
  const entries = sources.slice(0, MAX_SOURCES).map(({ name, time, run }) => {
    const about = [
      time && dateAndTime(time),
      run?.host && `on ${run.host}`,
      run?.commit && `at commit ${run.commit}`,
      run && run.starts > 1 && `started ${run.starts} times`,
    ];
    const line = [h("code", {}, name), h("span.note", {}, " ", about.filter(Boolean).join(", "))];
    if (!run) return h("p", {}, line);
    const spec = [run.spec.trimEnd(), ...run.overrides.map((override) => `# --set ${override}`)].join("\n");
    return h("details", {}, h("summary", {}, line), h("pre", { tabindex: 0 }, spec));
  });
  return card(
    sources.length > 1 ? "Sources" : "Source",
    entries,
    truncationNote(entries.length, sources.length, "sources."),
  );
}

/**
 * Returns the Overview, which shows the progress, the best result, the failures and one main figure.
 * @param {Page} page
 */
export function overviewView(page) {
  const { report } = page;
  const { comparison, history } = report.overview;
  return [
    headlineCard(report),
    comparison && comparisonSummary(report, comparison),
    history && history.changes.length > 0 && historySummary(history),
    h("div.pair", {}, winnersCard(report), failuresCard(report)),
    runningCard(report),
    mainFigure(page),
    warningsCard(remainingNotes(report)),
    sourcesCard(report),
  ];
}

import { h } from "../dom.js";
import { countOf, dateAndTime, duration, quantity, withCommas } from "../format.js";
import { distinct, extent, sum } from "../lists.js";
import { linkTo } from "../route.js";
import { badge, isFinished, tally, toneOf } from "../status.js";
import { card, cautions, facts, leftOut, settingsOf, table, trialLink } from "../widgets.js";
import { comparisonSummary } from "./comparison.js";
import { leadingCurves } from "./curves.js";
import { whatBroke } from "./failures.js";
import { heatMapCard, isHeatMapNarrow } from "./matrix.js";
import { lineageCard } from "./population.js";
import { progressCard } from "./search.js";
import { speedupCard } from "./speedups.js";
import { goodputOf } from "./timeline.js";
import { whatWon } from "./winners.js";

const MOST_SOURCES = 20;
const MOST_RUNNING = 16;

/**
 * @param {Page["report"]} report
 * @param {number} left
 */
function standingOf({ runs }, left) {
  const standings = runs.map(({ standing }) => standing);
  if (standings.includes("active")) return ["Running"];
  if (standings.includes("orphaned"))
    return ["Running with no coordinator", "'onward run' adopts the running trials."];
  if (left === 0) return ["Finished"];
  return [standings.includes("cut short") ? "Cut short" : "Stopped", "'onward run' resumes it."];
}

/** @param {Page["report"]} report */
function headline(report) {
  const { spans, sources } = report.overview;
  const undrawn = Array(sum(report.runs.map((run) => run.undrawn))).fill("pending");
  const statuses = [...report.trials.map(({ status }) => status), ...undrawn];
  const counts = tally(statuses);
  const finished = statuses.filter(isFinished).length;
  const [standing, advice] = standingOf(report, statuses.length - finished);
  const all = countOf(statuses.length, "trial");
  const progress = finished === statuses.length ? all : `${withCommas(finished)} of ${all} done`;
  const [began, ended] = extent(spans.flatMap((span) => [span.start, span.start + span.duration]));
  const { total, share, restarts } = goodputOf(spans);
  const models = distinct(report.trials.flatMap((trial) => trial.accelerator_model ?? []));
  return h(
    "section.card.headline",
    { "aria-label": "Progress" },
    h("h2", {}, `${standing}: ${progress}`, advice && h("span.note", {}, ` ${advice}`)),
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
    facts([
      spans.length > 0 && ["Began", dateAndTime(began)],
      spans.length > 0 && ["Elapsed", duration(ended - began)],
      spans.length > 0 && ["Trial time", duration(total)],
      spans.length > 0 && ["Work kept", share],
      restarts > 0 && ["Restarts", withCommas(restarts)],
      sources.length > 1 && ["Sources", withCommas(sources.length)],
      ["Hardware", models.join(", ")],
    ]),
  );
}

/** @param {Page["report"]} report */
function runningCard({ overview, trials, axes }) {
  const running = overview.spans.filter(({ status }) => status === "running");
  const shown = running.slice(0, MOST_RUNNING);
  const reported = overview.metrics.filter(({ name }) =>
    shown.some(({ row }) => name in trials[row].metrics),
  );
  /** @type {import("../widgets.js").Column<Span>[]} */
  const latest = reported.slice(0, 3).map(({ name, unit }) => ({
    title: name,
    kind: "number",
    cell: ({ row }) => quantity(trials[row].metrics[name], unit),
  }));
  const list = table(
    "Running trials",
    [
      { title: "trial", cell: ({ row }) => trialLink(trials[row]) },
      axes.length > 0 && {
        title: "parameters",
        kind: "prose",
        cell: ({ row }) => settingsOf(axes, trials[row]),
      },
      { title: "where", cell: ({ place }) => place },
      { title: "attempt", kind: "number", cell: ({ attempt }) => attempt },
      { title: "running for", kind: "number", cell: (span) => duration(Math.round(span.duration)) },
      ...latest,
    ],
    shown,
    ({ row }) => trials[row].key,
  );
  return (
    shown.length > 0 && card("Running now", list, leftOut(shown.length, running.length, "running trials."))
  );
}

/**
 * What tells most about this kind of run.
 * @param {Page} page
 */
function leadingFigure(page) {
  const { overview, axes, trials, cells } = page.report;
  const hasCurves = trials.some((trial) => trial.has_curves);
  if (overview.spans.some(({ leg }) => leg)) return lineageCard(page);
  if (overview.is_tuning)
    return page.report.standings.length > 0 ? progressCard(page) : hasCurves && leadingCurves(page);
  // A corner of a large matrix says little.
  if (axes.length > 1 && !(hasCurves && cells.length > 256)) {
    const beside =
      overview.speedups.length > 0
        ? speedupCard(overview.speedups[0], 24)
        : hasCurves && leadingCurves(page, 1);
    return h(isHeatMapNarrow(page) ? "div.pair" : "div.stack", {}, heatMapCard(page), beside);
  }
  return hasCurves ? leadingCurves(page) : axes.length > 0 && heatMapCard(page);
}

/** @param {Page["report"]} report */
function provenance({ overview: { sources } }) {
  const entries = sources.slice(0, MOST_SOURCES).map(({ name, time, run }) => {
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
    leftOut(entries.length, sources.length, "sources."),
  );
}

/** @param {Page} page */
export function overviewView(page) {
  const { report } = page;
  const { comparison, notes } = report.overview;
  return [
    headline(report),
    comparison && comparisonSummary(report, comparison),
    h("div.pair", {}, whatWon(report), whatBroke(report)),
    runningCard(report),
    leadingFigure(page),
    cautions(notes),
    provenance(report),
  ];
}

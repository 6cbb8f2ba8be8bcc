import { h } from "../dom.js";
import { countOf } from "../format.js";
import { linkTo } from "../route.js";
import { badge } from "../status.js";
import { metricColumn, table } from "../table.js";
import { card, note, parameterLabels, select, trialLink, truncationNote } from "../widgets.js";
import { logWithNote } from "./log.js";

const MAX_TRIALS = 200;

/**
 * Returns the axes on which all trials of a service's start have the same value.
 * @param {Page["report"]} report
 * @param {Service} service
 */
const sharedAxes = ({ axes, trials }, { uses }) =>
  axes.filter((axis) => uses.every(({ row }) => axis.of(trials[row]) === axis.of(trials[uses[0].row])));

/**
 * @param {Page} page
 * @param {Service} service
 * @param {Content} controls
 */
function serviceLog(page, { name, log, uses }, controls) {
  const isGrowing = uses.some(({ row }) => page.report.trials[row].status === "running");
  return [
    logWithNote(page, { name: `service ${name}`, log, isGrowing, controls }, "onward logs --service"),
    !log.text && note("The service has written nothing."),
  ];
}

/**
 * Returns a card with the log of the service that the trial last used, or null if it used none.
 * @param {Page} page
 * @param {Trial} trial
 */
export function serviceLogCard(page, trial) {
  const { overview, trials } = page.report;
  const index = overview.services.findLastIndex(({ uses }) => uses.some(({ row }) => trials[row] === trial));
  if (index < 0) return null;
  const service = overview.services[index];
  const href = linkTo("services", { start: String(index + 1) });
  const sharing = note(
    "It is the log of ",
    h("a", { href }, countOf(service.uses.length, "attempt")),
    " together.",
  );
  return card("Its service's log", serviceLog(page, service, sharing));
}

/**
 * Returns the Services view, which shows the log of one start of a service beside the trials that used it.
 * @param {Page} page
 */
export function servicesView(page) {
  const { report, route } = page;
  const { overview, trials, objective } = report;
  /** @type {[string, string][]} */
  const choices = overview.services.map((each, index) => [
    String(index + 1),
    `${index + 1}: ${report.label(trials[each.uses[0].row], sharedAxes(report, each)) || each.name}`,
  ]);
  const start = route.oneOf(
    "start",
    choices.map(([value]) => value),
  );
  const service = overview.services[Number(start) - 1];
  const shared = sharedAxes(report, service);
  const varying = report.axes.filter((axis) => !shared.includes(axis));
  const spans = new Map(overview.spans.map((span) => [`${span.row} ${span.attempt}`, span]));
  const attempts = service.uses.flatMap(({ row, attempt }) => spans.get(`${row} ${attempt}`) ?? []);
  const shown = attempts.slice(-MAX_TRIALS);
  const list = table(
    "Trials of the service",
    [
      { title: "trial", cell: ({ row }) => trialLink(trials[row]) },
      varying.length > 0 && { title: "parameters", cell: ({ row }) => parameterLabels(varying, trials[row]) },
      attempts.some(({ attempt }) => attempt > 1) && {
        title: "attempt",
        kind: "number",
        cell: ({ attempt }) => attempt,
      },
      { title: "status", cell: ({ status }) => badge(status) },
      objective &&
        metricColumn(objective, ({ row, attempt }) =>
          attempt === trials[row].attempts ? trials[row].metrics[objective.name] : undefined,
        ),
      attempts.some(({ evidence }) => evidence) && {
        title: "evidence",
        kind: "prose",
        cell: ({ evidence }) => h("code", {}, evidence),
      },
    ],
    shown,
    { keyOf: ({ row, attempt }) => `${trials[row].key} ${attempt}`, all: attempts },
  );
  return h(
    "div.pair",
    {},
    card("The service's log", serviceLog(page, service, select(route, "Start", "start", choices, start))),
    card(
      "Its trials, in order",
      list,
      truncationNote(shown.length, attempts.length, "attempts: the latest."),
    ),
  );
}

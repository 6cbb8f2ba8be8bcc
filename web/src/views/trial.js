import { h } from "../dom.js";
import { dateAndTime, duration, formatParameter, quantity, withCommas } from "../format.js";
import { shortId } from "../report.js";
import { linkTo } from "../route.js";
import { badge } from "../status.js";
import { seriesColour } from "../theme.js";
import { card, definitionList, truncationNote, note, table } from "../widgets.js";
import { trialCharts } from "./curves.js";
import { logCard } from "./log.js";
import { scheduleTable } from "./population.js";

const MAX_ATTEMPTS = 200;

/** @param {{exit_code?: number, signal?: number}} ending */
const exitOf = ({ exit_code, signal }) =>
  signal ? `signal ${signal}` : exit_code === undefined ? "" : `code ${exit_code}`;

/** @param {Attempt} attempt */
function remarksOn({ evidence, note: remark, warnings, cloned_from, superseded }) {
  const remarks = [
    cloned_from && `From a checkpoint of ${shortId({ key: cloned_from })}`,
    superseded && "Superseded by --redo",
    remark,
    ...warnings,
  ];
  return [evidence && h("code", {}, evidence), remarks.map((text) => text && note(text))];
}

/** @param {Attempt[]} history */
function attemptsCard(history) {
  const shown = history.slice(-MAX_ATTEMPTS);
  const hasSteps = history.some(({ end_step }) => end_step !== undefined);
  /** @param {Attempt} attempt */
  const stepsOf = ({ start_step, end_step }) =>
    end_step === undefined ? "" : `${withCommas(start_step)} to ${withCommas(end_step)}`;
  return card(
    "Attempts",
    table(
      "Attempts",
      [
        { title: "#", cell: ({ attempt }) => attempt },
        { title: "status", cell: ({ status }) => badge(status) },
        { title: "started", cell: ({ started_at }) => dateAndTime(Date.parse(started_at) / 1000) },
        { title: "took", kind: "number", cell: ({ duration_s }) => duration_s > 0 && duration(duration_s) },
        { title: "lost", kind: "number", cell: ({ lost_s }) => lost_s > 0 && duration(lost_s) },
        hasSteps && { title: "steps", kind: "number", cell: stepsOf },
        hasSteps && { title: "world size", kind: "number", cell: ({ world_size }) => world_size },
        {
          title: "where",
          cell: ({ host, gpus, job }) => [
            host,
            gpus.length > 0 && ` GPU ${gpus.join(",")}`,
            job && `, job ${job}`,
          ],
        },
        { title: "exit", cell: exitOf },
        { title: "evidence", kind: "prose", cell: remarksOn },
      ],
      shown,
    ),
    truncationNote(shown.length, history.length, "attempts: the latest."),
  );
}

/** @param {string} command */
function commandCard(command) {
  const copy = async (/** @type {{target: HTMLElement}} */ { target }) => {
    const text = target.parentElement?.querySelector("pre");
    // The text is selected too, so that the reader can copy it if the page may not use the clipboard.
    if (text) getSelection()?.selectAllChildren(text);
    await navigator.clipboard?.writeText(command).catch(() => {});
  };
  return card(
    "Repeat this trial by hand",
    h("button.corner", { type: "button", onclick: copy }, "Copy"),
    h("pre.command", { tabindex: 0 }, command),
  );
}

/**
 * @param {Page} page
 * @param {Trial} trial
 * @param {Details} details
 */
function detailCards(page, trial, details) {
  const { history = [], schedule = [], command } = details;
  const log = logCard(page, trial, details);
  const charts = trialCharts(page, { trial, details, label: shortId(trial), colour: seriesColour(0) });
  return [
    history.length > 0 && attemptsCard(history),
    // The log of a failed trial comes first. It is created anew there, since a moved log would scroll to its
    // top.
    trial.likeness ? log : null,
    charts,
    trial.likeness ? null : log,
    schedule.length > 1 && card("Lineage and schedule", scheduleTable(page.report, schedule)),
    command && commandCard(command),
  ];
}

/**
 * Returns the view of one trial. The route's `id` is the trial's key, or the start of it.
 * @param {Page} page
 */
export function trialView(page) {
  const { report, route, detailsCache } = page;
  const id = route.get("id");
  const trial = report.byKey.get(id) ?? report.trials.find(({ key }) => id && key.startsWith(id));
  if (!trial)
    return card(
      "No such trial",
      note(`No trial's id starts with '${id}'. `, h("a", { href: linkTo("trials") }, "List the trials")),
    );
  const [details] = detailsCache.details([trial], "trial");
  const params = Object.entries(trial.params);
  const metrics = report.overview.metrics.filter(({ name }) => name in trial.metrics);
  return [
    h(
      "section.card",
      { "aria-label": "Trial" },
      h(
        "h2.title",
        {},
        "Trial ",
        h("code", {}, trial.key.split(".")[0]),
        " ",
        badge(trial.status),
        trial.feasible === false && h("span.note", {}, " breaks a constraint"),
      ),
      trial.evidence && h("p.evidence", {}, trial.evidence),
      definitionList([
        ["Scenario", trial.scenario],
        report.trials.some(({ repeat }) => repeat > 0) && ["Repeat", trial.repeat],
        ["Exit", exitOf(trial)],
        ["Host", trial.host],
        ["Hardware", trial.accelerator_model],
        ["Source", report.overview.sources[trial.batch].name],
        ["Checkpoint", details?.checkpoint && h("code", {}, details.checkpoint)],
      ]),
    ),
    h(
      "div.pair",
      {},
      params.length > 0 &&
        card(
          "Parameters",
          definitionList(params.map(([name, value]) => [name, value || formatParameter(value)])),
        ),
      metrics.length > 0 &&
        card(
          "Metrics",
          definitionList(metrics.map(({ name, unit }) => [name, quantity(trial.metrics[name], unit)])),
        ),
    ),
    details && detailCards(page, trial, details),
    details === null &&
      note(
        `This file had no room for the trial's attempts, curves and logs. 'onward show' and 'onward serve' have them.`,
      ),
  ];
}

import { h } from "../dom.js";
import { dateAndTime, formatParameter, quantity, withCommas } from "../format.js";
import { causeOfLoss, EXPLANATIONS } from "../lost_work.js";
import { shortId } from "../report.js";
import { linkTo } from "../route.js";
import { badge, outcomeOf } from "../status.js";
import { durationColumn, table } from "../table.js";
import { seriesColour } from "../theme.js";
import { card, definitionList, truncationNote, note } from "../widgets.js";
import { trialCharts } from "./curves.js";
import { logCard } from "./log.js";
import { scheduleTable } from "./population.js";
import { serviceLogCard } from "./services.js";

const MAX_ATTEMPTS = 200;

/** @param {{exit_code?: number, signal?: number}} ending */
export const exitOf = ({ exit_code, signal }) =>
  signal ? `signal ${signal}` : exit_code === undefined ? "" : `code ${exit_code}`;

/**
 * @param {Page["report"]} report
 * @param {Trial} trial
 * @param {Attempt} attempt
 */
function remarksOn(report, trial, attempt) {
  const { evidence, note: remark, warnings, cloned_from, superseded, lost_s } = attempt;
  const remarks = [
    cloned_from && `From a checkpoint of ${shortId({ key: cloned_from })}`,
    superseded ? "Superseded by --redo" : lost_s > 0 && EXPLANATIONS[causeOfLoss(report, trial, attempt)],
    remark,
    ...warnings,
  ];
  return [evidence && h("code", {}, evidence), remarks.map((text) => text && note(text))];
}

/**
 * @param {Page["report"]} report
 * @param {Trial} trial
 * @param {Attempt[]} history
 */
function attemptsCard(report, trial, history) {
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
        {
          title: "started",
          value: ({ started_at }) => started_at,
          cell: ({ started_at }) => dateAndTime(Date.parse(started_at) / 1000),
        },
        durationColumn("took", ({ duration_s }) => duration_s),
        durationColumn("lost", ({ lost_s }) => lost_s),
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
        { title: "evidence", kind: "prose", cell: (attempt) => remarksOn(report, trial, attempt) },
      ],
      shown,
      { all: history },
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
  const logs = [logCard(page, trial, details), serviceLogCard(page, trial)];
  const charts = trialCharts(page, [{ trial, details, label: shortId(trial), colour: seriesColour(0) }]);
  // On a live page the logs always come first, so that they stay in their place when the trial ends.
  const areLogsFirst = trial.likeness || page.detailsCache.source.is_live;
  return [
    history.length > 0 && attemptsCard(page.report, trial, history),
    areLogsFirst ? [logs, charts] : [charts, logs],
    schedule.length > (trial.is_member ? 0 : 1) &&
      card("Lineage and schedule", scheduleTable(page.report, schedule)),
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
  const trial = report.trialNamed(id);
  if (!trial)
    return card(
      "No such trial",
      note(`No trial's id starts with '${id}'. `, h("a", { href: linkTo("trials") }, "List the trials")),
    );
  const [details] = detailsCache.details([trial], "trial");
  const params = [
    ...Object.entries(trial.params),
    ...(trial.null_params ?? []).map((name) => [name, "null"]),
  ];
  const metrics = report.overview.metrics.filter(({ name }) => name in trial.metrics);
  return [
    h(
      "section.card",
      { "aria-label": "Trial" },
      h("h2.title", {}, "Trial ", h("code", {}, trial.key.split(".")[0]), " ", outcomeOf(trial)),
      report.trials.length > 1 &&
        h("a.corner", { href: linkTo("pair", { left: trial.key }) }, "Beside another trial"),
      trial.evidence && h("p.evidence", {}, trial.evidence),
      definitionList([
        ["Scenario", trial.scenario],
        report.trials.some(({ repeat }) => repeat > 0) && ["Repeat", trial.repeat],
        ["Exit", exitOf(trial)],
        ["Host", trial.host],
        ["Hardware", trial.accelerator_model],
        ["Source", report.overview.sources[trial.batch].name],
        [
          "Commit",
          details?.code && details.code.commit.slice(0, 10) + (details.code.is_dirty ? " with changes" : ""),
        ],
        ["Checkpoint", details?.checkpoint && h("code", {}, details.checkpoint)],
      ]),
    ),
    h(
      "div.pair",
      {},
      params.length > 0 &&
        card(
          "Parameters",
          definitionList(params.map(([name = "", value]) => [name, value || formatParameter(value)])),
          trial.is_member &&
            note(
              "These are the latest that PBT has given it. Its schedule has those that it has trained with.",
            ),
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

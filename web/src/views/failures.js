import { h } from "../dom.js";
import { testText } from "../filter/terms.js";
import { countOf, duration, withCommas } from "../format.js";
import { groupBy, sortedBy, sum } from "../lists.js";
import { linkTo } from "../route.js";
import { badge, isFinished } from "../status.js";
import { card, truncationNote, note, parameterLabels, trialLink } from "../widgets.js";

const MAX_GROUPS = 5;
const MAX_CAUSES = 3;
const MESSAGES_IN_SIGHT = 2;
const MAX_MESSAGES = 20;

/**
 * Returns the messages of trials that failed alike, the commonest first. They may differ in a number, or in the
 * value of a parameter, which can be what matters.
 * @param {Trial[]} trials
 */
function messagesOf(trials) {
  const groups = [...groupBy(trials, ({ evidence }) => evidence).values()].filter(
    ([first]) => first.evidence,
  );
  const messages = sortedBy(groups, (same) => same.length, true)
    .slice(0, MAX_MESSAGES)
    .map((same) =>
      h(
        "p.evidence",
        {},
        same.length < trials.length && h("span.note", {}, `${withCommas(same.length)} × `),
        same[0].evidence,
      ),
    );
  return [
    messages.slice(0, MESSAGES_IN_SIGHT),
    groups.length > MESSAGES_IN_SIGHT &&
      h(
        "details",
        {},
        h("summary.note", {}, countOf(groups.length - MESSAGES_IN_SIGHT, "other message")),
        messages.slice(MESSAGES_IN_SIGHT),
        truncationNote(messages.length, groups.length, "messages. The list of trials has them all."),
      ),
  ];
}

/**
 * Returns a list item for a group of failed trials, with the parameters that they share.
 * @param {Page["report"]} report
 * @param {Trial[]} trials that ended badly in the same way
 */
function failureGroup(report, trials) {
  const [first] = trials;
  const shared = (trials.length > 1 ? report.allAxes : report.axes).filter((axis) =>
    trials.every((trial) => axis.of(trial) === axis.of(first)),
  );
  const all = linkTo("trials", { filter: testText("likeness", "=", first.likeness) });
  return h(
    "li",
    { key: first.likeness },
    h(
      "p",
      {},
      badge(first.status, trials.length),
      shared.length > 0 && h("span.note", {}, trials.length > 1 ? " all with " : " with "),
      parameterLabels(shared, first),
    ),
    messagesOf(trials),
    note(
      "Open ",
      trialLink(first),
      trials.length > 1 && [", or ", h("a", { href: all }, `list all ${withCommas(trials.length)}`)],
    ),
  );
}

/**
 * Summarises the attempts that ended early in trials that have not themselves ended badly. Returns null if
 * there are none.
 * @param {Page["report"]} report
 */
function failedAttemptsSummary({ overview, trials }) {
  const survived = overview.spans.filter(
    (span) =>
      !["ok", "stopped", "paused", "running", "cancelled", "skipped"].includes(span.status) &&
      !trials[span.row].likeness,
  );
  if (survived.length === 0) return null;
  const lost = sum(survived.map((span) => span.lost));
  const causes = [...groupBy(survived, ({ status, evidence }) => `${status} ${evidence}`).values()];
  const commonest = sortedBy(causes, (spans) => spans.length, true).slice(0, MAX_CAUSES);
  return h(
    "div.finding",
    {},
    h(
      "p",
      {},
      `${countOf(survived.length, "attempt")} ended early, losing ${duration(lost)} of work. `,
      h("a", { href: linkTo("timeline") }, "Timeline"),
    ),
    commonest.map((spans) =>
      h("p", {}, badge(spans[0].status, spans.length), " ", h("code", {}, spans[0].evidence)),
    ),
    truncationNote(commonest.length, causes.length, "causes: the commonest."),
  );
}

/**
 * Returns the overview's card on failures, which groups the failed trials by cause.
 * @param {Page["report"]} report
 */
export function failuresCard(report) {
  const broken = report.trials.filter(({ likeness }) => likeness);
  const groups = [...groupBy(broken, ({ likeness }) => likeness).values()];
  // Running out of memory is often an expected result, so it comes after the failures that need a fix.
  groups.sort((a, b) => Number(a[0].status === "oom") - Number(b[0].status === "oom") || b.length - a.length);
  const shown = groups.slice(0, MAX_GROUPS).map((trials) => failureGroup(report, trials));
  const survived = failedAttemptsSummary(report);
  const unscored = report.trials.filter(
    (trial) => trial.status === "ok" && !Number.isFinite(report.scoreOf(trial)),
  ).length;
  const isOver = report.trials.every(({ status }) => isFinished(status));
  return card(
    "What broke",
    shown.length > 0
      ? h("ul.failures", {}, shown)
      : [
          h(
            "p.figure",
            {},
            h("strong", {}, !isOver ? "Nothing so far" : survived ? "Only some attempts" : "Nothing"),
          ),
          note("No trial has ended badly."),
        ],
    truncationNote(shown.length, groups.length, "kinds of failure. The list of trials has them all."),
    survived,
    report.objective &&
      unscored > 0 &&
      h("p.finding", {}, `${countOf(unscored, "trial")} ended ok with no finite ${report.objective.name}.`),
  );
}

import { h } from "../dom.js";
import { countOf, duration, withCommas } from "../format.js";
import { groupBy, sortedBy, sum } from "../lists.js";
import { linkTo } from "../route.js";
import { badge, isFinished } from "../status.js";
import { card, leftOut, note, settingsOf, trialLink } from "../widgets.js";

const MOST_KINDS = 5;
const MOST_SETBACKS = 3;

/**
 * @param {Page["report"]} report
 * @param {Trial[]} trials that ended badly in the same way
 */
function kindOfFailure(report, trials) {
  const [first] = trials;
  const shared = (trials.length > 1 ? report.everyAxis : report.axes).filter((axis) =>
    trials.every((trial) => axis.of(trial) === axis.of(first)),
  );
  const all = linkTo("trials", { filter: `likeness=${first.likeness}` });
  return h(
    "li",
    { key: first.likeness },
    h(
      "p",
      {},
      badge(first.status, trials.length),
      shared.length > 0 && h("span.note", {}, trials.length > 1 ? " all with " : " with "),
      settingsOf(shared, first),
    ),
    first.evidence && h("p.evidence", {}, first.evidence),
    note(
      "Open ",
      trialLink(first),
      trials.length > 1 && [", or ", h("a", { href: all }, `list all ${withCommas(trials.length)}`)],
    ),
  );
}

/**
 * The attempts that went wrong without deciding their trial's fate.
 * @param {Page["report"]} report
 */
function setbacks({ overview, trials }) {
  const survived = overview.spans.filter(
    (span) =>
      !["ok", "stopped", "paused", "running", "cancelled", "skipped"].includes(span.status) &&
      !trials[span.row].likeness,
  );
  if (survived.length === 0) return null;
  const lost = sum(survived.map((span) => span.lost));
  const causes = [...groupBy(survived, ({ status, evidence }) => `${status} ${evidence}`).values()];
  const commonest = sortedBy(causes, (spans) => spans.length, true).slice(0, MOST_SETBACKS);
  return h(
    "div.finding",
    {},
    h(
      "p",
      {},
      `${countOf(survived.length, "attempt")} ended early on the way, losing ${duration(lost)}. `,
      h("a", { href: linkTo("timeline") }, "Timeline"),
    ),
    commonest.map((spans) =>
      h("p", {}, badge(spans[0].status, spans.length), " ", h("code", {}, spans[0].evidence)),
    ),
  );
}

/** @param {Page["report"]} report */
export function whatBroke(report) {
  const broken = report.trials.filter(({ likeness }) => likeness);
  const kinds = [...groupBy(broken, ({ likeness }) => likeness).values()];
  // Out-of-memory is a result, and comes after what needs a fix.
  kinds.sort((a, b) => Number(a[0].status === "oom") - Number(b[0].status === "oom") || b.length - a.length);
  const shown = kinds.slice(0, MOST_KINDS).map((trials) => kindOfFailure(report, trials));
  const survived = setbacks(report);
  const blank = report.trials.filter(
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
            h("strong", {}, !isOver ? "Nothing so far" : survived ? "Nothing that lasted" : "Nothing"),
          ),
          note("No trial has ended badly."),
        ],
    leftOut(shown.length, kinds.length, "kinds of failure. The list of trials has them all."),
    survived,
    report.aim &&
      blank > 0 &&
      h("p.finding", {}, `${countOf(blank, "trial")} ended ok with no finite ${report.aim.name}.`),
  );
}

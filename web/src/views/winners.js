import { h } from "../dom.js";
import { linkToCell } from "../filter/links.js";
import { countOf, marginOf, quantity } from "../format.js";
import { linkToTrial } from "../route.js";
import { leftOutBadges } from "../status.js";
import { card, caution, note, parameterLabels, trialLink } from "../widgets.js";
import { frontCard } from "./pareto.js";
import { fastestVariant } from "./speedups.js";

const RUNNERS_UP = 4;

/**
 * Returns the best cells, each with its best trial and a link. In a search, a cell of one trial links to that
 * trial.
 * @param {Page["report"]} report
 */
function leaders(report) {
  // Beside the finalists of `confirm`, the other cells' results are flattered by luck.
  const isConfirmed = report.rankedCells[0]?.statistic.is_confirmed;
  const rivals = report.rankedCells.filter(({ statistic }) => statistic.is_confirmed || !isConfirmed);
  return rivals.slice(0, 1 + RUNNERS_UP).map(({ trials, statistic }) => {
    const [trial] = trials;
    const isSingleTrial = report.overview.is_tuning && trials.length === 1;
    const cell = isSingleTrial ? undefined : report.cells.find((each) => each.trials.includes(trial));
    return { trial, link: cell ? linkToCell(report, cell) : linkToTrial(trial), statistic };
  });
}

/**
 * Returns the overview's card on the best cell and the runners-up.
 * @param {Page["report"]} report
 */
export function winnersCard(report) {
  const { objective, axes, overview } = report;
  if (report.front.length > 0) return frontCard(report);
  const [best, ...others] = leaders(report);
  const infeasible = report.trials.filter(({ feasible }) => feasible === false).length;
  if (!objective || !best) {
    const hasResults = report.trials.some(({ status }) => status === "ok");
    if (infeasible > 0) return card("What won", note("No cell keeps the constraints."));
    const why = objective
      ? `No trial has ended ok with a value for ${objective.name}.`
      : "Choose the metric to rank by with --metric NAME:min or NAME:max.";
    return card("What won", note(hasResults ? why : "No trial has ended ok."));
  }
  /** @param {typeof best} entry */
  const nameOf = ({ trial, link, statistic }) =>
    h(
      "span",
      {},
      axes.length > 0
        ? h("a.plain", { href: link }, parameterLabels(axes, trial))
        : h("a", { href: link }, "Details"),
      leftOutBadges(statistic),
    );
  const { n, mean } = best.statistic;
  const [second] = others;
  // Beside real variants, the sources are only dates.
  const variantSpeedups = overview.speedups.filter(({ by }, index) => by !== "source" || index === 0);
  return card(
    report.cells.length > 1 || second ? "What won" : "The result",
    h(
      "p.figure",
      {},
      h("strong", {}, quantity(mean, objective.unit)),
      " ",
      h("span.note", {}, marginOf(best.statistic, objective.unit)),
    ),
    note(
      second ? `The ${objective.goal === "max" ? "highest" : "lowest"} ${objective.name}` : objective.name,
      n > 1 &&
        `, as the mean of ${n}${best.statistic.is_confirmed ? " fresh seeds," : ""} with its 95% interval`,
    ),
    best.trial.is_member && note("It is a member of a population, and these are its latest parameters."),
    h("p.winner", {}, nameOf(best), overview.is_tuning && [" ", trialLink(best.trial)]),
    overview.doubts_about_winner.map(caution),
    infeasible > 0 && note(`Left out for breaking a constraint: ${countOf(infeasible, "trial")}.`),
    variantSpeedups.map(fastestVariant),
    second &&
      h(
        "ol.runners",
        { start: 2, "aria-label": "Runners-up" },
        others
          .slice(0, RUNNERS_UP)
          .map((entry) =>
            h(
              "li",
              { key: entry.link },
              h(
                "div",
                {},
                nameOf(entry),
                h("span.number", {}, quantity(entry.statistic.mean, objective.unit)),
              ),
            ),
          ),
      ),
  );
}

import { linkTo, linkToTrial } from "../route.js";
import { testText } from "./terms.js";

/**
 * Returns a link to the cell's only trial, or to the list of its trials.
 * @param {Page["report"]} report
 * @param {{trials: Trial[], example: Trial}} cell
 */
export function linkToCell(report, { trials, example }) {
  if (trials.length === 1) return linkToTrial(example);
  const tests = report.axes.map((axis) => testText(axis.name, "=", axis.of(example)));
  return linkTo("trials", { filter: tests.join(" ") });
}

import { h } from "../dom.js";
import { linkToCell } from "../filter.js";
import { marginOf, formatParameter, quantity } from "../format.js";
import { extent, suitsLogScale } from "../lists.js";
import { keyOf } from "../report.js";
import { badge, toneOf } from "../status.js";
import { clipped, truncationNote, scroller } from "../widgets.js";

/** @typedef {import("../report.js").Cell | undefined} Square */

/**
 * Returns the colour scale for the means of these cells.
 * @param {Square[]} cells
 * @param {Metric} metric
 */
function scaleOf(cells, metric) {
  const means = cells.flatMap((cell) => cell?.statistic(metric)?.mean ?? []);
  const [low, high] = extent(means);
  const isLog = suitsLogScale(means);
  const transform = isLog ? Math.log : Number;
  const [worst, best] = metric.goal === "min" ? [high, low] : [low, high];
  /** @type {(value: number) => number} returns 0 for the worst value and 1 for the best */
  const shareOf = (value) =>
    high > low ? (transform(value) - transform(worst)) / (transform(best) - transform(worst)) : 0.3;
  return { worst, best, isLog, isRange: high > low, shareOf };
}

/**
 * @param {Page["report"]} report
 * @param {Square} cell
 * @param {Metric} metric
 * @param {ReturnType<scaleOf>} scale
 */
function square(report, cell, metric, scale) {
  if (!cell) return h("td.absent", {}, h("span", { "aria-label": "no such cell" }, "–"));
  const statistic = cell.statistic(metric);
  const notOkCounts = cell.notOkCounts();
  const badges = notOkCounts.map(([status, count]) =>
    badge(status, count < cell.trials.length ? count : undefined),
  );
  const link = {
    href: linkToCell(report, cell),
    title: cell.trials.find(({ evidence }) => evidence)?.evidence,
  };
  if (!statistic) {
    const tone = notOkCounts.length > 0 ? toneOf(notOkCounts[0][0]) : "idle";
    return h(`td.unmeasured.${tone}`, {}, h("a", link, badges.length > 0 ? badges : "no value"));
  }
  const share = scale.shareOf(statistic.mean);
  const mayWin =
    metric.name !== report.objective?.name || cell.trials.some((trial) => report.eligibleTrials.has(trial));
  const isBest = metric.goal && mayWin && scale.isRange && statistic.mean === scale.best;
  return h(
    "td.measured",
    { class: share > 0.6 && "strong", style: `--share: ${Math.round(100 * share)}%` },
    h(
      "a",
      link,
      h(
        "span.mean",
        {},
        isBest && h("span", { "aria-label": "best" }, "★ "),
        quantity(statistic.mean, metric.unit),
      ),
      h("small", {}, marginOf(statistic, metric.unit)),
      badges,
    ),
  );
}

/**
 * Returns the legend that says which values the ends of the colour scale stand for.
 * @param {Metric} metric
 * @param {ReturnType<scaleOf>} scale
 * @param {boolean} isByRow
 */
function colourLegend({ unit, goal }, { worst, best, isLog, isRange }, isByRow) {
  const ends = isByRow
    ? goal
      ? ["a row's worst", "its best"]
      : ["a row's lowest", "its highest"]
    : [worst, best].map((end) => quantity(end, unit));
  return (
    isRange &&
    h(
      "p.note.ramp",
      {},
      ends[0],
      h("span"),
      ends[1],
      isLog && !isByRow && " (log scale)",
      goal && " · ★ the best",
    )
  );
}

/**
 * Returns a heat map of the pivot table. It is an HTML table, so that its numbers can be read, copied and
 * reached by keyboard.
 * @param {Page["report"]} report
 * @param {import("../pivot.js").Pivot} pivot
 * @param {Metric} metric
 * @param {{isByRow: boolean, rowRange: number[], columnRange: number[]}} options
 */
export function heatMap(report, pivot, metric, { isByRow, rowRange, columnRange }) {
  const { down, across } = pivot;
  const columns = pivot.columns.slice(...columnRange);
  const rows = pivot.rows.slice(...rowRange);
  const whole = scaleOf(
    pivot.rows.flatMap(({ cells }) => cells),
    metric,
  );
  const head = [
    across &&
      h(
        "tr",
        {},
        h("td", { colspan: down.length }),
        h("th.name", { colspan: columns.length, scope: "colgroup" }, across.name),
      ),
    h(
      "tr",
      {},
      down.map(({ name }) => h("th.name.side", { scope: "col" }, name)),
      columns.map((value) =>
        h("th", { scope: "col" }, clipped(across ? formatParameter(value) : metric.name, value)),
      ),
    ),
  ];
  const body = rows.map(({ example, cells }) => {
    const scale = isByRow ? scaleOf(cells, metric) : whole;
    return h(
      "tr",
      { key: keyOf(example, down) },
      down.map((axis) =>
        h("th.side", { scope: "row" }, clipped(formatParameter(axis.of(example)), axis.of(example))),
      ),
      columns.map((_, column) => square(report, cells[columnRange[0] + column], metric, scale)),
    );
  });
  const layout = { "aria-label": "Heat map", style: `--columns: ${columns.length}` };
  return [
    scroller("Heat map", h("table.heat", layout, h("thead", {}, head), h("tbody", {}, body))),
    colourLegend(metric, whole, isByRow),
    truncationNote(rows.length * columns.length, pivot.rows.length * pivot.columns.length, "squares."),
  ];
}

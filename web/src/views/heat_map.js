import { h } from "../dom.js";
import { linkToCell } from "../filter/links.js";
import { marginOf, quantity } from "../format.js";
import { distinct, extent, suitsLogScale } from "../lists.js";
import { keyOf } from "../report.js";
import { csvButton } from "../saving/csv.js";
import { pictureButton } from "../saving/picture.js";
import { badge, toneOf } from "../status.js";
import { isDark } from "../theme.js";
import { caution, note, truncationNote, scroller } from "../widgets.js";

/** @typedef {import("../report.js").Cell | undefined} Square */

// From this percentage of the colour scale on, the text on a square is easier to read in the opposite colour.
const STRONG_FROM = { light: 77, dark: 52 };

/**
 * Returns false if the metric is the objective and the cell has no rank, as when it breaks a constraint.
 * @param {Page["report"]} report
 * @param {Square} cell
 * @param {Metric} metric
 */
const mayWin = ({ objective, eligibleTrials }, cell, { name }) =>
  name !== objective?.name || !!cell?.trials.some((trial) => eligibleTrials.has(trial));

/**
 * Returns the colour scale for the means of these cells, and the best mean of those that may win.
 * @param {Page["report"]} report
 * @param {Square[]} cells
 * @param {Metric} metric
 */
function scaleOf(report, cells, metric) {
  const meanOf = (/** @type {Square} */ cell) => cell?.statistic(metric)?.mean ?? [];
  const means = cells.flatMap(meanOf);
  const rivals = cells.filter((cell) => mayWin(report, cell, metric)).flatMap(meanOf);
  const winning = extent(rivals)[metric.goal === "min" ? 0 : 1];
  const [low, high] = extent(means);
  const isLog = suitsLogScale(means);
  const transform = isLog ? Math.log : Number;
  const [worst, best] = metric.goal === "min" ? [high, low] : [low, high];
  /** @type {(value: number) => number} returns 0 for the worst value and 1 for the best */
  const shareOf = (value) =>
    high > low ? (transform(value) - transform(worst)) / (transform(best) - transform(worst)) : 0.3;
  return { worst, best, winning, isLog, isRange: high > low, shareOf };
}

/**
 * @param {Page["report"]} report
 * @param {Square} cell
 * @param {Metric} metric
 * @param {ReturnType<scaleOf>} scale
 */
function square(report, cell, metric, scale) {
  if (!cell) return h("td.absent", {}, h("span", { role: "img", "aria-label": "no such cell" }, "–"));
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
  const percent = Math.round(100 * scale.shareOf(statistic.mean));
  const isBest =
    metric.goal && scale.isRange && statistic.mean === scale.winning && mayWin(report, cell, metric);
  return h(
    "td.measured",
    { class: percent >= STRONG_FROM[isDark() ? "dark" : "light"] && "strong", style: `--share: ${percent}%` },
    h(
      "a",
      link,
      h(
        "span.mean",
        {},
        isBest && h("span", { role: "img", "aria-label": "best" }, "★ "),
        quantity(statistic.mean, metric.unit),
      ),
      h("small", {}, marginOf(statistic, metric.unit)),
      cell.breaksConstraint() && h("small", {}, "breaks a constraint"),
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
      h("span", {}, "\u00a0to\u00a0"),
      ends[1],
      isLog && !isByRow && " (log scale)",
      goal && " · ★ the best",
    )
  );
}

/**
 * Returns the headings of a CSV file, and then a row for each cell of the pivot table.
 * @param {import("../pivot.js").Pivot} pivot
 * @param {Metric} metric
 */
function csvRows({ down, across, rows }, metric) {
  const axes = across ? [...down, across] : down;
  const cells = rows.flatMap((row) => row.cells).filter((cell) => !!cell);
  return [
    [...axes.map(({ name }) => name), metric.name, "margin of the 95% interval", "n", "not ok"],
    ...cells.map((cell) => {
      const { mean, margin, n } = cell.statistic(metric) ?? { n: 0 };
      const notOk = cell.notOkCounts().map(([status, count]) => `${count} ${status}`);
      if (cell.breaksConstraint()) notOk.push("breaks a constraint");
      return [...axes.map((axis) => axis.of(cell.example)), mean, n > 1 ? margin : null, n, notOk.join(", ")];
    }),
  ];
}

/**
 * Returns what a reader must know to compare the squares.
 * @param {Square[]} cells
 * @param {Metric} metric
 */
function remarksOn(cells, metric) {
  const measured = cells.flatMap((cell) => (cell?.statistic(metric) ? cell : []));
  const models = distinct(measured.flatMap(({ example }) => example.accelerator_model ?? []));
  return [
    measured.some((cell) => cell.statistic(metric)?.margin) &&
      note("A square has a mean, ± its 95% confidence interval."),
    metric.is_incidental &&
      models.length > 1 &&
      caution(`these cells ran on different accelerator models: ${models.join(", ")}.`),
  ];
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
  const all = pivot.rows.flatMap(({ cells }) => cells);
  const whole = scaleOf(report, all, metric);
  const columnNames = across && report.shortValuesOf(across);
  const rowNames = down.map((axis) => report.shortValuesOf(axis));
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
      columns.map((value) => h("th", { scope: "col", title: value }, columnNames?.get(value) ?? metric.name)),
    ),
  ];
  const body = rows.map(({ example, cells }) => {
    const scale = isByRow ? scaleOf(report, cells, metric) : whole;
    return h(
      "tr",
      { key: keyOf(example, down) },
      down.map((axis, index) =>
        h("th.side", { scope: "row", title: axis.of(example) }, rowNames[index].get(axis.of(example))),
      ),
      columns.map((_, column) => square(report, cells[columnRange[0] + column], metric, scale)),
    );
  });
  const label = `Heat map ${metric.name}`;
  const layout = { "aria-label": "Heat map", style: `--columns: ${columns.length}` };
  return [
    h(
      "div.savable",
      {},
      scroller("Heat map", h("table.heat", layout, h("thead", {}, head), h("tbody", {}, body))),
      h(
        "div.saving",
        {},
        colourLegend(metric, whole, isByRow),
        h(
          "span",
          {},
          pictureButton(label),
          csvButton(label, () => csvRows(pivot, metric)),
        ),
      ),
    ),
    remarksOn(all, metric),
    truncationNote(rows.length * columns.length, pivot.rows.length * pivot.columns.length, "squares."),
  ];
}

import { groupedBars } from "../charts/bars.js";
import { h } from "../dom.js";
import { marginOf, parameter, quantity } from "../format.js";
import { sortedBy, spansDecades } from "../lists.js";
import { Pivot } from "../pivot.js";
import { linkTo } from "../route.js";
import { signOf, toneOf } from "../status.js";
import { SERIES_COLOURS } from "../theme.js";
import { card, checkbox, leftOut, note, select, toolbar } from "../widgets.js";
import { heatMap } from "./heat_map.js";
import { linkToCell } from "./trials.js";

const MOST_BARS = 72;
const MOST_CHOICES = 200;

/**
 * Across goes what is compared, or else the last axis that is short enough.
 * @param {Page} page
 */
function arrangement({ report, route }) {
  const { axes, measures, overview } = report;
  const preferred = sortedBy(axes.toReversed(), (axis) =>
    axis.name === overview.speedups[0]?.by ? 0 : Math.max(12, report.valuesOf(axis).length),
  );
  const across =
    axes.length > 1 ? (axes.find(({ name }) => name === route.get("columns")) ?? preferred[0]) : undefined;
  const rest = axes.filter((axis) => axis !== across);
  const down = rest.find(({ name }) => name === route.get("rows")) ?? rest[0];
  const others = rest
    .filter((axis) => axis !== down)
    .map((axis) => {
      const values = report.valuesOf(axis).filter((value) => value !== undefined);
      return { axis, values, fixed: values.find((value) => `=${value}` === route.get(`at.${axis.name}`)) };
    });
  const cells = report.cells.filter(({ example }) =>
    others.every(({ axis, fixed }) => fixed === undefined || axis.of(example) === fixed),
  );
  const free = others.filter(({ fixed }) => fixed === undefined).map(({ axis }) => axis);
  const metric = measures.find(({ name }) => name === route.get("metric")) ??
    measures[0] ?? { name: "", unit: "" };
  return { across, down, others, metric, pivot: new Pivot(report, cells, [down, ...free], across) };
}

/** @param {Metric} metric */
const titleOf = ({ name, goal }) =>
  name ? name + (goal ? ` (${goal === "max" ? "higher" : "lower"} is better)` : "") : "Cells";

/**
 * @param {Page["report"]} report
 * @param {import("../report.js").Cell | undefined} cell
 * @param {Metric} metric
 * @returns {import("../charts/bars.js").Bar | undefined}
 */
function barOf(report, cell, metric) {
  if (!cell) return undefined;
  const statistic = cell.statistic(metric);
  const mishaps = cell.mishaps();
  const link = linkToCell(report, cell);
  const statuses = mishaps.map(
    ([status, count]) => `${signOf(status)} ${statistic || mishaps.length > 1 ? `${count} ` : ""}${status}`,
  );
  if (!statistic)
    return { caption: statuses.join(" ") || "no value", tone: mishaps[0] && toneOf(mishaps[0][0]), link };
  const caption = [quantity(statistic.mean, metric.unit), marginOf(statistic, metric.unit), ...statuses]
    .join(" ")
    .trim();
  return { value: statistic.mean, error: statistic.margin, caption, link };
}

/**
 * @param {Page} page
 * @param {Pivot} pivot
 * @param {Metric} metric
 */
function barsCard({ report, route }, pivot, metric) {
  const { across } = pivot;
  const columns = pivot.columns.slice(0, SERIES_COLOURS);
  const sign = metric.goal === "max" ? -1 : 1;
  const means = (/** @type {Pivot["rows"][0]} */ row) =>
    row.cells.flatMap((cell) => cell?.statistic(metric)?.mean ?? []);
  const most = Math.floor(MOST_BARS / columns.length);
  const isRanked = pivot.rows.length > most || route.get("rank") === "on";
  const ordered = isRanked
    ? sortedBy(pivot.rows, (row) => Math.min(...means(row).map((mean) => sign * mean)))
    : pivot.rows;
  const rows = ordered.slice(0, most);
  const scale = route.oneOf(
    "scale",
    spansDecades(rows.flatMap(means)) ? ["log", "linear"] : ["linear", "log"],
  );
  const series = columns.map((value, column) => ({
    name: across ? parameter(value) : "",
    bars: rows.map(({ cells }) => barOf(report, cells[column], metric)),
  }));
  return card(
    "Means with 95% confidence intervals",
    toolbar(
      select(route, "Scale", "scale", ["linear", "log"], scale),
      pivot.rows.length <= most && checkbox(route, "Best first", "rank"),
    ),
    groupedBars({
      title: titleOf(metric),
      rows: rows.map(({ example }) => report.label(example, pivot.down)),
      series,
      unit: metric.unit,
      isLog: scale === "log",
    }),
    leftOut(rows.length, pivot.rows.length, "rows: the best."),
    leftOut(
      columns.length,
      pivot.columns.length,
      `values of ${across?.name}. Put it in the rows to see all.`,
    ),
    report.cells.every((cell) => (cell.statistic(metric)?.n ?? 1) === 1) &&
      note("One value has no interval. Give the spec a 'repeat' to get them."),
  );
}

/** @param {Page} page */
export function matrixView(page) {
  const { report, route } = page;
  const { across, down, others, metric, pivot } = arrangement(page);
  const names = report.axes.map(({ name }) => name);
  /** @type {(value: string) => [string, string]} */
  const choice = (value) => [`=${value}`, parameter(value)];
  const controls = toolbar(
    report.measures.length > 0 &&
      select(
        route,
        "Metric",
        "metric",
        report.measures.map(({ name }) => name),
        metric.name,
      ),
    across && [
      select(
        route,
        "Rows",
        "rows",
        names.filter((name) => name !== across.name),
        down.name,
      ),
      select(route, "Columns", "columns", names, across.name),
    ],
    others.map(({ axis, values, fixed }) =>
      select(
        route,
        axis.name,
        `at.${axis.name}`,
        [["", "each"], ...values.slice(0, MOST_CHOICES).map(choice)],
        fixed === undefined ? "" : `=${fixed}`,
      ),
    ),
    across && checkbox(route, "Shade each row by itself", "by-row"),
  );
  return [
    card(
      titleOf(metric),
      controls,
      heatMap(report, pivot, metric, { isByRow: route.get("by-row") === "on", mostRows: 200 }),
    ),
    metric.name && barsCard(page, pivot, metric),
  ];
}

/** @param {Page} page */
export function isHeatMapNarrow(page) {
  const { columns, down } = arrangement(page).pivot;
  return 2 * columns.length + down.length < 10;
}

/** @param {Page} page */
export function heatMapCard(page) {
  const { metric, pivot } = arrangement(page);
  return card(
    titleOf(metric),
    h("a.corner", { href: linkTo("matrix") }, "Other axes and metrics"),
    heatMap(page.report, pivot, metric, { isByRow: false, mostRows: 16 }),
  );
}

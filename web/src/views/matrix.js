import { groupedBars } from "../charts/bars.js";
import { h } from "../dom.js";
import { linkToCell } from "../filter/links.js";
import { marginOf, formatParameter, quantity } from "../format.js";
import { extent, sortedBy, suitsLogScale, sum } from "../lists.js";
import { Pivot } from "../pivot.js";
import { linkTo } from "../route.js";
import { symbolOf, toneOf } from "../status.js";
import { SERIES_COLOURS } from "../theme.js";
import { card, checkbox, truncationNote, note, select, toolbar } from "../widgets.js";
import { heatMap } from "./heat_map.js";

const NO_AXIS = "(none)";
const MAX_BARS = 72;
const MAX_CHOICES = 200;
const MAX_ROWS = 50;
const MAX_ROWS_IN_OVERVIEW = 16;
const MAX_COLUMNS = 16;

/**
 * Chooses the axis for the columns, among those that reduce the number of rows. It prefers the axis that the
 * speedups compare, and then the one that leaves the fewest rows while having a colour for each value.
 * @param {Page["report"]} report
 */
function defaultColumnAxis(report) {
  const { axes, overview, cells } = report;
  if (axes.length < 2) return undefined;
  const choices = axes
    .toReversed()
    .map((axis) => ({ axis, rows: report.countDistinct(axes.filter((other) => other !== axis)) }));
  const useful = sortedBy(
    choices.filter(({ rows }) => rows < cells.length),
    ({ rows }) => rows,
  ).map(({ axis }) => axis);
  return (
    useful.find(({ name }) => name === overview.speedups[0]?.by) ??
    useful.find((axis) => report.valuesOf(axis).length <= SERIES_COLOURS) ??
    useful.at(-1)
  );
}

/**
 * Returns the metric, the axes and the pivot table that the route's settings ask for.
 * @param {Page} page
 */
function matrixLayout({ report, route }) {
  const { axes, allAxes, numericMetrics } = report;
  /** @param {string} setting */
  const named = (setting) => allAxes.find(({ name }) => name === route.get(setting));
  const across =
    route.get("columns") === NO_AXIS
      ? undefined
      : (allAxes.length > 1 && named("columns")) || defaultColumnAxis(report);
  const rest = axes.filter((axis) => axis !== across);
  const down = [named("rows"), ...rest, ...allAxes].find((axis) => axis && axis !== across) ?? axes[0];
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
  const metric = numericMetrics.find(({ name }) => name === route.get("metric")) ??
    numericMetrics[0] ?? { name: "", unit: "" };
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
  const notOkCounts = cell.notOkCounts();
  const link = linkToCell(report, cell);
  const statuses = notOkCounts.map(
    ([status, count]) =>
      `${symbolOf(status)} ${statistic || notOkCounts.length > 1 ? `${count} ` : ""}${status}`,
  );
  if (!statistic)
    return {
      caption: statuses.join(" ") || "no value",
      tone: notOkCounts[0] && toneOf(notOkCounts[0][0]),
      link,
    };
  if (cell.breaksConstraint()) statuses.push("(breaks a constraint)");
  const caption = [quantity(statistic.mean, metric.unit), marginOf(statistic, metric.unit), ...statuses]
    .join(" ")
    .trim();
  return { value: statistic.mean, error: statistic.margin, caption, link };
}

/**
 * @param {Page} page
 * @param {Pivot} pivot
 * @param {Metric} metric
 * @param {Content} restriction says which axes are fixed
 */
function barsCard({ report, route }, pivot, metric, restriction) {
  const { across } = pivot;
  const columns = pivot.columns.slice(0, SERIES_COLOURS);
  const sign = metric.goal === "max" ? -1 : 1;
  const means = (/** @type {Pivot["rows"][0]} */ row) =>
    row.cells.flatMap((cell) => cell?.statistic(metric)?.mean ?? []);
  const limit = Math.floor(MAX_BARS / columns.length);
  const isRanked = pivot.rows.length > limit || route.get("rank") === "on";
  const ordered = isRanked
    ? sortedBy(pivot.rows, (row) => Math.min(...means(row).map((mean) => sign * mean)))
    : pivot.rows;
  const rows = ordered.slice(0, limit);
  const scale = route.oneOf(
    "scale",
    suitsLogScale(rows.flatMap(means)) ? ["log", "linear"] : ["linear", "log"],
  );
  const series = columns.map((value, column) => ({
    name: across ? formatParameter(value) : "",
    bars: rows.map(({ cells }) => barOf(report, cells[column], metric)),
  }));
  return card(
    "Means with 95% confidence intervals",
    toolbar(
      select(route, "Scale", "scale", ["linear", "log"], scale),
      pivot.rows.length <= limit && checkbox(route, "Best first", "rank"),
    ),
    groupedBars({
      title: titleOf(metric),
      rows: rows.map(({ example }) => report.label(example, pivot.down)),
      series,
      unit: metric.unit,
      isLog: scale === "log",
    }),
    restriction,
    truncationNote(rows.length, pivot.rows.length, "rows: the best."),
    truncationNote(
      columns.length,
      pivot.columns.length,
      `values of ${across?.name}. Put it in the rows to see all.`,
    ),
    report.cells.every((cell) => (cell.statistic(metric)?.n ?? 1) === 1) &&
      note(
        "No cell has more than one value, so there are no intervals. Set 'repeat' in the spec to get them.",
      ),
  );
}

/**
 * Splits the rows or the columns into pages. Returns the range that is shown, and a control that selects it.
 * @param {Page["route"]} route
 * @param {"rows" | "columns"} side
 * @param {number} length
 * @param {number} limit
 */
function pagerFor(route, side, length, limit) {
  const starts = Array.from({ length: Math.ceil(length / limit) }, (_, index) => String(index * limit));
  const start = route.oneOf(`first-of-${side}`, starts) ?? "0";
  /** @type {[string, string][]} */
  const choices = starts.map((each) => [
    each,
    `${Number(each) + 1} to ${Math.min(length, Number(each) + limit)}`,
  ]);
  return {
    range: [Number(start), Number(start) + limit],
    control: length > limit && select(route, `Show ${side}`, `first-of-${side}`, choices, start),
  };
}

/**
 * Returns the Matrix view, which shows one metric for every cell as a heat map and as bars.
 * @param {Page} page
 */
export function matrixView(page) {
  const { report, route } = page;
  const { across, down, others, metric, pivot } = matrixLayout(page);
  const names = report.allAxes.map(({ name }) => name);
  /** @type {(value: string) => [string, string]} */
  const choice = (value) => [`=${value}`, formatParameter(value)];
  const rows = pagerFor(route, "rows", pivot.rows.length, MAX_ROWS);
  const columns = pagerFor(route, "columns", pivot.columns.length, MAX_COLUMNS);
  const controls = toolbar(
    report.numericMetrics.length > 0 &&
      select(
        route,
        "Metric",
        "metric",
        report.numericMetrics.map(({ name }) => name),
        metric.name,
      ),
    names.length > 1 && [
      select(
        route,
        "Rows",
        "rows",
        names.filter((name) => name !== across?.name),
        down.name,
      ),
      select(route, "Columns", "columns", [...names, NO_AXIS], across?.name ?? NO_AXIS),
    ],
    others.map(({ axis, values, fixed }) =>
      select(
        route,
        axis.name,
        `at.${axis.name}`,
        [["", "each"], ...values.slice(0, MAX_CHOICES).map(choice)],
        fixed === undefined ? "" : `=${fixed}`,
      ),
    ),
    rows.control,
    columns.control,
    across && checkbox(route, "Shade each row by itself", "by-row"),
  );
  // A picture or a print has no controls to tell this by.
  const fixedValues = others.flatMap(({ axis, fixed }) =>
    fixed === undefined ? [] : `${axis.name}=${formatParameter(fixed)}`,
  );
  const restriction = () => fixedValues.length > 0 && note(`Only the cells with ${fixedValues.join(" ")}.`);
  return [
    card(
      titleOf(metric),
      controls,
      heatMap(report, pivot, metric, {
        isByRow: route.get("by-row") === "on",
        rowRange: rows.range,
        columnRange: columns.range,
      }),
      restriction(),
    ),
    metric.name && barsCard(page, pivot, metric, restriction()),
  ];
}

/**
 * Estimates whether the heat map fits in half of the page's width.
 * @param {Page} page
 */
export function isHeatMapNarrow(page) {
  const { columns, down, rows } = matrixLayout(page).pivot;
  /** @param {(string | undefined)[]} texts */
  const widest = (texts) => 3 + extent(texts.map((text) => formatParameter(text).length))[1];
  const sides = down.map((axis) => widest([axis.name, ...rows.map(({ example }) => axis.of(example))]));
  return sum(sides) + columns.length * Math.max(16, widest(columns)) <= 80;
}

/**
 * Returns the overview's heat map, which has no controls and shows only the first rows and columns.
 * @param {Page} page
 */
export function heatMapCard(page) {
  const { metric, pivot } = matrixLayout(page);
  return card(
    titleOf(metric),
    h("a.corner", { href: linkTo("matrix") }, "Other axes and metrics"),
    heatMap(page.report, pivot, metric, {
      isByRow: false,
      rowRange: [0, MAX_ROWS_IN_OVERVIEW],
      columnRange: [0, MAX_COLUMNS],
    }),
  );
}

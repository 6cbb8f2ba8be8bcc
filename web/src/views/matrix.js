import { groupedBars } from "../charts/bars.js";
import { h } from "../dom.js";
import { linkToCell } from "../filter.js";
import { marginOf, parameter, quantity } from "../format.js";
import { extent, sortedBy, spansDecades, sum } from "../lists.js";
import { Pivot } from "../pivot.js";
import { linkTo } from "../route.js";
import { signOf, toneOf } from "../status.js";
import { SERIES_COLOURS } from "../theme.js";
import { card, checkbox, leftOut, note, select, toolbar } from "../widgets.js";
import { heatMap } from "./heat_map.js";

const NO_AXIS = "(none)";
const MOST_BARS = 72;
const MOST_CHOICES = 200;
const MOST_ROWS = 50;
const MOST_ROWS_IN_BRIEF = 16;
const MOST_COLUMNS = 16;

/**
 * What is compared; or else, of the axes that fit, the one that leaves the fewest rows. None, if none saves any.
 * @param {Page["report"]} report
 */
function naturalColumns(report) {
  const { axes, overview, cells } = report;
  if (axes.length < 2) return undefined;
  const choices = axes
    .toReversed()
    .map((axis) => ({ axis, rows: report.countWith(axes.filter((other) => other !== axis)) }));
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

/** @param {Page} page */
function arrangement({ report, route }) {
  const { axes, everyAxis, measures } = report;
  /** @param {string} setting */
  const named = (setting) => everyAxis.find(({ name }) => name === route.get(setting));
  const across =
    route.get("columns") === NO_AXIS
      ? undefined
      : (everyAxis.length > 1 && named("columns")) || naturalColumns(report);
  const rest = axes.filter((axis) => axis !== across);
  const down = [named("rows"), ...rest, ...everyAxis].find((axis) => axis && axis !== across) ?? axes[0];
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

/**
 * The part of a long side that is shown, and a control that moves it.
 * @param {Page["route"]} route
 * @param {"rows" | "columns"} side
 * @param {number} length
 * @param {number} most
 */
function stretchOf(route, side, length, most) {
  const starts = Array.from({ length: Math.ceil(length / most) }, (_, index) => String(index * most));
  const start = route.oneOf(`first-of-${side}`, starts) ?? "0";
  /** @type {[string, string][]} */
  const choices = starts.map((each) => [
    each,
    `${Number(each) + 1} to ${Math.min(length, Number(each) + most)}`,
  ]);
  return {
    range: [Number(start), Number(start) + most],
    control: length > most && select(route, `Show ${side}`, `first-of-${side}`, choices, start),
  };
}

/** @param {Page} page */
export function matrixView(page) {
  const { report, route } = page;
  const { across, down, others, metric, pivot } = arrangement(page);
  const names = report.everyAxis.map(({ name }) => name);
  /** @type {(value: string) => [string, string]} */
  const choice = (value) => [`=${value}`, parameter(value)];
  const rows = stretchOf(route, "rows", pivot.rows.length, MOST_ROWS);
  const columns = stretchOf(route, "columns", pivot.columns.length, MOST_COLUMNS);
  const controls = toolbar(
    report.measures.length > 0 &&
      select(
        route,
        "Metric",
        "metric",
        report.measures.map(({ name }) => name),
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
        [["", "each"], ...values.slice(0, MOST_CHOICES).map(choice)],
        fixed === undefined ? "" : `=${fixed}`,
      ),
    ),
    rows.control,
    columns.control,
    across && checkbox(route, "Shade each row by itself", "by-row"),
  );
  return [
    card(
      titleOf(metric),
      controls,
      heatMap(report, pivot, metric, {
        isByRow: route.get("by-row") === "on",
        rowRange: rows.range,
        columnRange: columns.range,
      }),
    ),
    metric.name && barsCard(page, pivot, metric),
  ];
}

/** @param {Page} page */
export function isHeatMapNarrow(page) {
  const { columns, down, rows } = arrangement(page).pivot;
  /** @param {(string | undefined)[]} texts */
  const widest = (texts) => 3 + extent(texts.map((text) => parameter(text).length))[1];
  const sides = down.map((axis) => widest([axis.name, ...rows.map(({ example }) => axis.of(example))]));
  return sum(sides) + columns.length * Math.max(16, widest(columns)) <= 80;
}

/** @param {Page} page */
export function heatMapCard(page) {
  const { metric, pivot } = arrangement(page);
  return card(
    titleOf(metric),
    h("a.corner", { href: linkTo("matrix") }, "Other axes and metrics"),
    heatMap(page.report, pivot, metric, {
      isByRow: false,
      rowRange: [0, MOST_ROWS_IN_BRIEF],
      columnRange: [0, MOST_COLUMNS],
    }),
  );
}

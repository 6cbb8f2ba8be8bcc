import { h } from "../dom.js";
import { filterBox } from "../filter/box.js";
import { filterOf } from "../filter/filter.js";
import { countOf, quantity, withCommas } from "../format.js";
import { distinct, sortedBy, sum } from "../lists.js";
import { badge, isStatus, orderOf, outcomeOf, countByStatus } from "../status.js";
import { table } from "../table.js";
import { checkbox, clipped, note, toolbar, trialLink } from "../widgets.js";

const PAGE_LENGTH = 100;
const ROOM_FOR_HEADINGS = 160; // in characters

/**
 * A column is sorted by its `rank`, or else by its `value`.
 * @typedef {import("../table.js").Column<Trial> & {
 *   id: string, title: string, rank?: (trial: Trial) => number | undefined, isBestHigh?: boolean
 * }} SortableColumn
 */

/**
 * @param {Page["report"]} report
 * @param {Metric[]} metrics
 * @returns {SortableColumn[]}
 */
function columnsOf(report, metrics) {
  const { trials, allAxes } = report;
  /** @type {(id: "repeat" | "attempts", usual: number) => SortableColumn[]} */
  const count = (id, usual) =>
    trials.some((trial) => trial[id] > usual)
      ? [{ id, title: id, kind: "number", value: (t) => t[id], cell: (t) => t[id] }]
      : [];
  /** @type {(id: "host" | "accelerator_model" | "evidence", minDistinct: number) => SortableColumn[]} */
  const text = (id, minDistinct) =>
    distinct(trials.flatMap((trial) => trial[id] ?? [])).length >= minDistinct
      ? [{ id, title: id, value: (t) => t[id], cell: (t) => clipped(t[id]) }]
      : [];
  /** @type {SortableColumn[]} */
  const settings = allAxes.map((axis) => {
    const [{ positions }, texts] = [report.orderOf(axis), report.shortValuesOf(axis)];
    return {
      id: `params.${axis.name}`,
      title: axis.name,
      value: axis.of,
      rank: (trial) => (axis.of(trial) === undefined ? undefined : positions.get(axis.of(trial))),
      cell: (trial) => h("span", { title: axis.of(trial) }, texts.get(axis.of(trial))),
    };
  });
  /** @type {SortableColumn[]} */
  const numericMetrics = metrics.map(({ name, unit, goal }) => ({
    id: `metrics.${name}`,
    title: name,
    kind: "number",
    isBestHigh: goal === "max",
    value: (trial) => trial.metrics[name],
    cell: (trial) => clipped(quantity(trial.metrics[name], unit)),
  }));
  return [
    {
      id: "trial",
      title: "trial",
      value: ({ key }) => key.split(".")[0],
      rank: ({ key }) => parseInt(key.slice(0, 12), 16),
      cell: trialLink,
    },
    {
      id: "status",
      title: "status",
      rank: ({ status }) => orderOf(status),
      cell: outcomeOf,
    },
    ...settings,
    ...count("repeat", 0),
    ...count("attempts", 1),
    ...numericMetrics,
    ...text("host", 2),
    ...(allAxes.some(({ name }) => name === "accelerator_model") ? [] : text("accelerator_model", 2)),
    ...text("evidence", 1),
  ];
}

/**
 * Returns the columns of the CSV file. A parameter or a metric that has another column's name goes by its id.
 * @param {Page["report"]} report
 */
function savedColumns(report) {
  const columns = columnsOf(report, report.overview.metrics);
  return columns.map((column) => {
    const hasNamesake = columns.some((other) => other !== column && other.title === column.title);
    return { ...column, heading: hasNamesake ? column.id : column.title };
  });
}

/**
 * @param {Page["route"]} route
 * @param {SortableColumn} column
 */
function withSortButton(route, column) {
  const isSorted = route.get("sort") === column.id;
  const isDescending = route.get("order") === "descending";
  const next = (isSorted ? !isDescending : column.isBestHigh) ? "descending" : "";
  const onclick = () => route.set({ sort: column.id, order: next, page: "" });
  const arrow = h("span.arrow", { "aria-hidden": true }, !isSorted ? "↕" : isDescending ? "↓" : "↑");
  return {
    ...column,
    title: h("button.sort", { type: "button", onclick }, column.title, arrow),
    sort: !isSorted ? undefined : isDescending ? "descending" : "ascending",
  };
}

/**
 * @param {Page["route"]} route
 * @param {Trial[]} trials
 * @param {string} chosen
 */
function statusButtons(route, trials, chosen) {
  const counts = countByStatus(trials.map(({ status }) => status));
  // The chosen status filters even if no trial has it, so its button must stay.
  if (chosen && counts.every(([status]) => status !== chosen)) counts.push([chosen, 0]);
  /** @type {(status: string, label: Content) => Tag} */
  const button = (status, label) =>
    h(
      "button.chip",
      {
        key: status,
        type: "button",
        "aria-pressed": status === chosen,
        onclick: () => route.set({ status, page: "" }),
      },
      label,
    );
  return h(
    "div.chips",
    { role: "group", "aria-label": "Status" },
    button("", `all ${withCommas(trials.length)}`),
    counts.map(([status, count]) => button(status, badge(status, count))),
  );
}

/**
 * Returns the first three metrics, and as many more as fit without pushing the evidence column out of sight.
 * @param {Page["report"]} report
 */
function metricsThatFit(report) {
  const widthOf = (/** @type {string} */ title) =>
    title === "evidence" ? 36 : Math.max(5, title.length) + 4;
  let room = ROOM_FOR_HEADINGS - sum(columnsOf(report, []).map(({ title }) => widthOf(title)));
  return report.overview.metrics.filter(({ name }, index) => (room -= widthOf(name)) >= 0 || index < 3);
}

/**
 * Returns the Trials view, which is a table that the reader can filter, sort and page through.
 * @param {Page} page
 */
export function trialsView(page) {
  const { report, route } = page;
  const { metrics } = report.overview;
  const leading = metricsThatFit(report);
  const columns = columnsOf(report, route.get("all") ? metrics : leading);
  const filtered = filterOf(page).select(report.overview.is_tuning ? report.ranked : report.trials);
  const chosen = isStatus(route.get("status")) ? route.get("status") : "";
  const found = filtered.filter(({ status }) => [status, ""].includes(chosen));
  const sorting = columns.find(({ id }) => id === route.get("sort"));
  const rankOf = sorting?.rank ?? sorting?.value;
  const sorted = rankOf ? sortedBy(found, rankOf, route.get("order") === "descending") : found;

  const pages = Math.ceil(found.length / PAGE_LENGTH);
  const number = Math.max(1, Math.min(pages, Math.floor(Number(route.get("page"))) || 1));
  const first = (number - 1) * PAGE_LENGTH;
  const shown = sorted.slice(first, first + PAGE_LENGTH);
  /** @type {(label: string, to: number) => Tag} */
  const pageButton = (label, to) =>
    h(
      "button",
      {
        type: "button",
        "aria-disabled": to < 1 || to > pages,
        onclick: () => route.set({ page: String(to) }),
      },
      label,
    );
  const range = pages > 1 ? `${withCommas(first + 1)} to ${withCommas(first + shown.length)} of ` : "";

  return h(
    "section.card",
    {},
    toolbar(
      filterBox(page),
      metrics.length > leading.length && checkbox(route, `All ${metrics.length} metrics`, "all"),
    ),
    toolbar(
      statusButtons(route, filtered, chosen),
      h("span.note.push", { role: "status" }, range, countOf(found.length, "trial")),
      pages > 1 && [pageButton("Previous", number - 1), pageButton("Next", number + 1)],
    ),
    table(
      "Trials",
      columns.map((column) => withSortButton(route, column)),
      shown,
      { keyOf: ({ key }) => key, all: sorted, allColumns: savedColumns(report) },
    ),
    found.length === 0 &&
      note("No trial matches. A filter takes words, and tests with =, !=, <, <=, > or >=."),
  );
}

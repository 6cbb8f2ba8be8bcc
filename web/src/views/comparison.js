import { categoryAxis, numberAxis } from "../charts/axes.js";
import { chart } from "../charts/chart.js";
import { h } from "../dom.js";
import { formatParameter, formatNumber, quantity, signedPercent } from "../format.js";
import { asNumber, distinct, sortedBy } from "../lists.js";
import { linkTo } from "../route.js";
import { badge, orderOf, countByStatus, toneOf } from "../status.js";
import { colour } from "../theme.js";
import { card, warningsCard, truncationNote, note, table } from "../widgets.js";

const MAX_BARS = 30;
const MAX_ROWS = 500;

/** @param {Difference} difference */
const sizeOf = ({ change }) => Math.abs(asNumber(change));

/**
 * Returns the label of the cell that changed, without the parameters that follow from the others.
 * @param {Page["report"]} report
 * @param {Difference} difference
 */
function cellOf({ axes, allAxes }, { key }) {
  const redundant = allAxes.filter((axis) => !axes.includes(axis)).map(({ name }) => name);
  const parts = Object.entries(key);
  const needed = parts.filter(([name]) => parts.length <= axes.length || !redundant.includes(name));
  return needed.map(([name, value]) => `${name}=${formatParameter(value)}`).join(" ");
}

/** @param {Comparison} comparison */
const worstFirst = ({ differences }) =>
  sortedBy(sortedBy(differences, sizeOf, true), ({ verdict }) => orderOf(verdict));

/** @param {Comparison} comparison */
function verdicts({ differences }) {
  const counts = countByStatus(differences.map(({ verdict }) => verdict));
  return h(
    "p.counts",
    {},
    counts.map(([verdict, count]) => badge(verdict, count)),
  );
}

/**
 * Returns the overview's card on the comparison, which counts the verdicts and names the worst change.
 * @param {Page["report"]} report
 * @param {Comparison} comparison
 */
export function comparisonSummary(report, comparison) {
  const [worst] = worstFirst(comparison);
  const { verdict, metric, change, reason } = worst;
  const key = cellOf(report, worst);
  const how =
    verdict === "regressed" && typeof change === "number" ? `${metric} ${signedPercent(change)}` : reason;
  return card(
    `Against ${comparison.against}`,
    h("a.corner", { href: linkTo("comparison") }, "Every change"),
    verdicts(comparison),
    note(
      toneOf(verdict) === "bad"
        ? ["The worst: ", h("code", {}, key), key && ", ", how]
        : "Nothing has regressed or broken.",
    ),
  );
}

/**
 * @param {Page["report"]} report
 * @param {Comparison} comparison
 * @param {Difference[]} shown
 */
function changesChart(report, { threshold, differences }, shown) {
  const hasMetrics = distinct(differences.map(({ metric }) => metric)).length > 1;
  const names = shown.map(
    (each) => `${hasMetrics ? each.metric : ""} ${cellOf(report, each)}`.trim() || each.metric,
  );
  const data = shown.map(({ change, verdict }, row) => {
    const caption = `${signedPercent(Number(change))}  ${verdict}`;
    return { x: 100 * Number(change), y: String(row), caption, tip: () => [names[row], caption] };
  });
  const limit = 100 * threshold;
  return chart({
    type: "bar",
    label: "The largest changes",
    datasets: [
      {
        data,
        borderRadius: 2,
        backgroundColor: shown.map(({ verdict }) => colour(`${toneOf(verdict)}-fill`)),
      },
    ],
    x: numberAxis(hasMetrics ? "change" : `change in ${shown[0].metric}`, {
      unit: "%",
      suggestedMin: -limit,
      suggestedMax: limit,
    }),
    y: categoryAxis("", names),
    rules: [{ x: -limit }, { x: limit, label: `threshold, ±${formatNumber(limit)}%` }],
    height: 80 + 22 * shown.length,
    padding: { right: 130 },
  });
}

/**
 * Returns the Comparison view, which shows each change against the older results, worst first.
 * @param {Page} page
 */
export function comparisonView({ report }) {
  const { comparison } = report.overview;
  if (!comparison) return null;
  const all = worstFirst(comparison);
  const measured = all.filter(({ change }) => typeof change === "number");
  const drawn = measured.slice(0, MAX_BARS);
  const listed = all.slice(0, MAX_ROWS);
  /** @type {(side: "old" | "new") => import("../widgets.js").Column<Difference>} */
  const mean = (side) => ({
    title: side,
    kind: "number",
    cell: (difference) => quantity(difference[side], report.metric(difference.metric).unit),
  });
  return [
    card(
      `Against ${comparison.against}`,
      verdicts(comparison),
      note(comparison.method),
      drawn.length > 0 && changesChart(report, comparison, drawn),
      truncationNote(drawn.length, measured.length, "changes, worst first."),
    ),
    card(
      "Every change, worst first",
      table(
        "Changes",
        [
          { title: "verdict", cell: ({ verdict }) => badge(verdict) },
          { title: "cell", kind: "prose", cell: (difference) => cellOf(report, difference) },
          { title: "metric", cell: ({ metric }) => metric },
          mean("old"),
          mean("new"),
          {
            title: "change",
            kind: "number",
            cell: ({ change }) => (typeof change === "number" ? signedPercent(change) : change),
          },
          { title: "n", kind: "number", cell: ({ old_n, new_n }) => `${old_n}, ${new_n}` },
          { title: "p", kind: "number", cell: ({ p_value }) => p_value !== null && formatNumber(p_value, 2) },
          listed.some(({ reason }) => reason) && {
            title: "why",
            cell: ({ reason }) => reason,
          },
        ],
        listed,
      ),
      truncationNote(listed.length, all.length, "rows. The command 'onward compare' has them all."),
    ),
    warningsCard(comparison.warnings),
  ];
}

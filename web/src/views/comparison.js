import { categoryAxis, numberAxis } from "../charts/axes.js";
import { chart, hatching } from "../charts/chart.js";
import { h } from "../dom.js";
import { countOf, formatParameter, formatNumber, quantity, relativeChange, withCommas } from "../format.js";
import { asNumber, distinct, extent, sortedBy } from "../lists.js";
import { linkTo } from "../route.js";
import { badge, orderOf, countByStatus, toneOf } from "../status.js";
import { table } from "../table.js";
import { colour } from "../theme.js";
import { card, caution, warningsCard, truncationNote, note } from "../widgets.js";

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

/**
 * Returns the count of each verdict, and the reasons to doubt them all.
 * @param {Comparison} comparison
 */
function verdicts({ differences, alerts }) {
  const counts = countByStatus(differences.map(({ verdict }) => verdict));
  return [
    h(
      "p.counts",
      {},
      counts.map(([verdict, count]) => badge(verdict, count)),
    ),
    alerts.map(caution),
  ];
}

/**
 * Returns what can be said if no verdict is bad. That is an all-clear only if every old result was judged.
 * @param {Comparison} comparison
 */
function describeNoRegression({ differences, alerts }) {
  const open = differences.filter(({ verdict }) => ["inconclusive", "removed"].includes(verdict)).length;
  if (open > 0) {
    const all = countOf(differences.length, "result");
    return `No regression has shown, but ${withCommas(open)} of ${all} could not be judged.`;
  }
  return alerts.length > 0 ? "No regression has shown." : "Nothing has regressed or broken.";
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
  const how = verdict === "regressed" && change !== null ? `${metric} ${relativeChange(change)}` : reason;
  return card(
    `Against ${comparison.against}`,
    h("a.corner", { href: linkTo("comparison") }, "Every change"),
    verdicts(comparison),
    note(
      toneOf(verdict) === "bad"
        ? ["The worst: ", h("code", {}, key), key && ", ", how]
        : describeNoRegression(comparison),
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
  const limit = 100 * threshold;
  // A change from 0 has no size, so its bar is hatched and longer than all others.
  const beyond = 1.15 * extent([limit, 1, ...shown.map((each) => 100 * sizeOf(each))])[1];
  const data = shown.map(({ change, verdict }, row) => {
    const caption = `${relativeChange(change ?? 0)}  ${verdict}`;
    const x = Math.max(-beyond, Math.min(beyond, 100 * Number(change)));
    return { x, y: String(row), caption, tip: () => [names[row], caption] };
  });
  const fills = shown.map(({ change, verdict }) => {
    const fill = colour(`${toneOf(verdict)}-fill`);
    return typeof change === "number" ? fill : hatching(fill);
  });
  return chart({
    type: "bar",
    label: "The largest changes",
    datasets: [{ data, borderRadius: 2, backgroundColor: fills }],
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
  const measured = all.filter(({ change }) => change !== null);
  const drawn = measured.slice(0, MAX_BARS);
  const listed = all.slice(0, MAX_ROWS);
  /** @type {(side: "old" | "new") => import("../table.js").Column<Difference>} */
  const mean = (side) => ({
    title: side,
    kind: "number",
    value: (difference) => difference[side],
    cell: (difference) => quantity(difference[side], report.metric(difference.metric).unit),
  });
  return [
    card(
      `Against ${comparison.against}`,
      verdicts(comparison),
      comparison.overall.map((sentence) => note(sentence)),
      note(comparison.method),
      drawn.length > 0 && changesChart(report, comparison, drawn),
      truncationNote(drawn.length, measured.length, "changes, worst first."),
      measured.length < all.length &&
        note(`Not drawn: ${countOf(all.length - measured.length, "result")} with no value on one side.`),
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
            value: ({ change }) => (change === null ? null : Number(change)),
            cell: ({ change }) => change !== null && relativeChange(change),
          },
          { title: "n", kind: "number", cell: ({ old_n, new_n }) => `${old_n}, ${new_n}` },
          {
            title: "p",
            kind: "number",
            value: ({ p_value }) => p_value,
            cell: ({ p_value }) => p_value !== null && formatNumber(p_value, 2),
          },
          listed.some(({ reason }) => reason) && {
            title: "why",
            cell: ({ reason }) => reason,
          },
        ],
        listed,
        { all },
      ),
      truncationNote(listed.length, all.length, "rows. The command 'onward compare' has them all."),
    ),
    warningsCard(comparison.warnings),
  ];
}

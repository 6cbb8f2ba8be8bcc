import { categoryAxis, numberAxis } from "../charts/axes.js";
import { groupedBars } from "../charts/bars.js";
import { chart, line } from "../charts/chart.js";
import { h } from "../dom.js";
import { dateAndTime, ratio } from "../format.js";
import { distinct, groupBy } from "../lists.js";
import { seriesColour } from "../theme.js";
import { card, warningsCard, truncationNote, legend, note, select, table, toolbar } from "../widgets.js";

const SHAPES = ["circle", "rect", "triangle", "rectRot"];

/**
 * @param {Estimate | undefined} estimate
 * @param {string} otherwise
 */
const barOf = (estimate, otherwise) =>
  estimate ? { ...estimate, caption: ratio(estimate) } : { caption: otherwise, tone: "muted" };

/**
 * Returns a card with each variant's latest speedups over the baseline, as bars and as a table.
 * @param {Speedup} speedup
 */
export function speedupCard({ metric, by, baseline, key, history }, maxBars = 72) {
  const variants = history.filter((variant) => variant.is_latest && !variant.is_baseline);
  const names = distinct(variants.flatMap(({ workloads }) => workloads.map(({ name }) => name)));
  const shown = names.slice(0, Math.floor(maxBars / variants.length));
  const hasMean = names.length > 1;
  /** @type {(variant: Variant, name: string) => Variant["workloads"][0] | undefined} */
  const workloadOf = ({ workloads }, name) => workloads.find((workload) => workload.name === name);
  const series = variants.map((variant) => {
    const bars = shown
      .map((name) => workloadOf(variant, name))
      .map((workload) => workload && barOf(workload.speedup, workload.why_not));
    return { name: variant.variant, bars: hasMean ? [barOf(variant.geomean, "no value"), ...bars] : bars };
  });
  const labels = shown.map((name) => (key.length > 0 ? `${key[0]}=${name}` : "all"));
  /** @type {import("../widgets.js").Column<string>[]} */
  const columns = variants.map((variant) => ({
    title: variant.variant,
    kind: "number",
    cell: (name) => {
      const workload = workloadOf(variant, name);
      return workload?.speedup ? ratio(workload.speedup) : workload?.why_not;
    },
  }));
  return card(
    `Speedup in ${metric} over ${by}=${baseline}`,
    groupedBars({
      title: variants.length === 1 ? `speedup of ${variants[0].variant}` : "speedup",
      unit: "×",
      rows: hasMean ? ["geometric mean", ...labels] : labels,
      series,
      rules: [
        {
          x: 1,
          label: variants.some(({ variant }) => variant === baseline) ? `the oldest ${baseline}` : baseline,
        },
      ],
    }),
    note(
      "Higher is faster. Whiskers are one standard deviation.",
      key.length > 1 && ` Each ${key[0]} is the geometric mean over ${key.slice(1).join(" and ")}.`,
    ),
    truncationNote(shown.length, names.length, "workloads. The table has them all."),
    h(
      "details",
      {},
      h("summary", {}, "As a table"),
      table(
        "Speedups",
        [{ title: key[0] ?? "workload", cell: (name) => (key.length > 0 ? name : "all") }, ...columns],
        names,
      ),
    ),
  );
}

/**
 * Returns a card that draws each variant's mean speedup across the sources, or null if none has two results.
 * @param {Speedup} speedup
 */
function historyCard({ by, baseline, history }) {
  const measured = history.flatMap((entry) => (entry.geomean ? { ...entry, geomean: entry.geomean } : []));
  const byVariant = [...groupBy(measured, ({ variant }) => variant)];
  if (byVariant.every(([, entries]) => entries.length < 2)) return null;
  /** @param {Variant} entry */
  const momentOf = ({ source, time }) => `${source} ${time}`;
  const moments = [...groupBy(measured, momentOf).values()].map(([first]) => first);
  const hasNames = distinct(moments.map(({ source }) => source)).length === moments.length;
  /** @param {Variant} entry */
  const nameOf = ({ source, time }) =>
    hasNames || !time ? source.replace(/.*\/(?=.)/, "") : dateAndTime(time);
  const datasets = byVariant.map(([variant, entries], index) => {
    const data = entries.map((entry) => ({
      x: String(moments.findIndex((moment) => momentOf(moment) === momentOf(entry))),
      y: entry.geomean.value,
      spread: [entry.geomean.value - entry.geomean.error, entry.geomean.value + entry.geomean.error],
      tip: () => [`${variant}, ${nameOf(entry)}`, ratio(entry.geomean)],
      caption: entry === entries.at(-1) && ` ${variant}`,
    }));
    return line(data, seriesColour(index), { pointRadius: 4, pointStyle: SHAPES[index % SHAPES.length] });
  });
  const ends = datasets.flatMap(({ data }) => data.flatMap(({ spread }) => spread));
  return card(
    "History of the geometric mean",
    legend(
      byVariant.map(([variant], index) => ({ label: variant, colour: seriesColour(index), kind: "line" })),
    ),
    chart({
      label: "Speedups over time",
      datasets,
      x: categoryAxis("", moments.map(nameOf)),
      y: numberAxis("speedup", {
        unit: "×",
        suggestedMin: Math.min(...ends),
        suggestedMax: Math.max(...ends),
      }),
      padding: { right: 60 },
    }),
    note(`All speedups are measured against the oldest results of ${by}=${baseline}.`),
  );
}

/**
 * Returns the Speedups view, which compares the values of one parameter with its baseline value.
 * @param {Page} page
 */
export function speedupsView({ report, route }) {
  const { speedups } = report.overview;
  const names = speedups.map(({ by }) => by);
  const speedup = speedups[names.indexOf(route.oneOf("by", names))];
  return [
    names.length > 1 && toolbar(select(route, "By", "by", names, speedup.by)),
    speedupCard(speedup),
    historyCard(speedup),
    warningsCard(speedup.warnings),
  ];
}

import { categoryAxis, numberAxis } from "../charts/axes.js";
import { chart, line } from "../charts/chart.js";
import { ratio } from "../format.js";
import { distinct, groupBy } from "../lists.js";
import { shortenedApart } from "../shorten.js";
import { colour, seriesColour } from "../theme.js";
import { card, legend, note } from "../widgets.js";

const SHAPES = ["circle", "rect", "triangle", "rectRot"];

/** @param {Variant[]} variants */
export const workloadsOf = (variants) =>
  distinct(variants.flatMap(({ workloads }) => workloads.map(({ name }) => name)));

/**
 * Returns the colour that a variant has in every chart.
 * @param {Speedup} speedup
 * @param {string} variant
 */
export const colourOf = ({ history }, variant) =>
  seriesColour(distinct(history.map((each) => each.variant)).indexOf(variant));

/** @param {Variant} variant */
export const measuredWorkloads = ({ workloads }) => workloads.filter(({ speedup }) => speedup);

/**
 * Returns a mark such as "(2 of 3)" if a variant's geometric mean is not over all workloads, and else "".
 * @param {Variant} variant
 * @param {number} workloads
 */
export function coverageOf(variant, workloads) {
  const measured = measuredWorkloads(variant);
  if (measured.length < workloads) return `(${measured.length} of ${workloads})`;
  return measured.some(({ why_not }) => why_not) ? "(in part)" : "";
}

/**
 * Returns a text that is equal for geometric means over the same workloads.
 * @param {Variant} variant
 */
const basisOf = (variant) =>
  JSON.stringify(
    measuredWorkloads(variant)
      .map(({ name, why_not }) => `${name} ${!why_not}`)
      .sort(),
  );

/**
 * Returns a card that draws each variant's mean speedup across the sources, or null if none has two results.
 * @param {Page["report"]} report
 * @param {Speedup} speedup
 */
export function speedupHistoryCard(report, speedup) {
  const { by, baseline, history } = speedup;
  const measured = history.flatMap((entry) => (entry.geomean ? { ...entry, geomean: entry.geomean } : []));
  const byVariant = [...groupBy(measured, ({ variant }) => variant)];
  if (byVariant.every(([, entries]) => entries.length < 2)) return null;
  const batches = distinct(history.map(({ batch }) => batch));
  const workloads = workloadsOf(history).length;
  const names = shortenedApart(
    byVariant.map(([variant]) => variant),
    18,
  );
  const datasets = byVariant.map(([variant, entries], index) => {
    const data = entries.map((entry, position) => {
      const { value, error } = entry.geomean;
      const coverage = coverageOf(entry, workloads);
      const isComparable = position > 0 && basisOf(entry) === basisOf(entries[position - 1]);
      const isLast = entry === entries.at(-1);
      return {
        x: String(batches.indexOf(entry.batch)),
        y: value,
        spread: error > 0 ? [value - error, value + error] : undefined,
        coverage,
        isComparable,
        tip: () => [`${variant}, ${report.sourceOf(entry)}`, `${ratio(entry.geomean)} ${coverage}`],
        caption: isLast ? ` ${names[index]} ${coverage}` : !isComparable && coverage && ` ${coverage}`,
      };
    });
    const stroke = colourOf(speedup, variant);
    return line(data, stroke, {
      pointRadius: 4,
      pointStyle: SHAPES[index % SHAPES.length],
      pointBackgroundColor: data.map(({ coverage }) => (coverage ? colour("card") : stroke)),
      segment: {
        borderColor: (/** @type {{p1DataIndex: number}} */ { p1DataIndex }) =>
          data[p1DataIndex].isComparable ? undefined : "transparent",
      },
    });
  });
  const points = datasets.flatMap(({ data }) => data);
  const ends = points.flatMap(({ y, spread }) => spread ?? y);
  const longest = Math.max(...datasets.map(({ data }) => data[data.length - 1].caption.length));
  return card(
    "History of the geometric mean",
    legend(
      byVariant.map(([variant]) => ({ label: variant, colour: colourOf(speedup, variant), kind: "line" })),
    ),
    chart({
      label: "Speedups over time",
      datasets,
      x: categoryAxis(
        "",
        batches.map((batch) => report.sourceOf({ batch })),
      ),
      y: numberAxis("speedup", {
        unit: "×",
        suggestedMin: Math.min(...ends),
        suggestedMax: Math.max(...ends),
      }),
      padding: { right: 6 * longest },
      minWidth: 520,
    }),
    note(`All speedups are measured against the oldest results of ${by}=${baseline}.`),
    points.some(({ coverage }) => coverage) &&
      note(
        "A hollow point is a mean over only some of the workloads. No line joins means over different ones.",
      ),
  );
}

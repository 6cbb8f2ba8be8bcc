// Shows the values that a log scale has no place for, which Chart.js would drop without a word.
import { countOf } from "../format.js";
import { extent } from "../lists.js";

/** @typedef {{datasets: ChartPart[], x: ChartPart, y: ChartPart}} Plot */

/** @param {unknown} value */
const isOffScale = (value) => typeof value === "number" && value <= 0;

/**
 * Leaves only the caption of each bar that is off the scale.
 * @param {Plot} plot
 */
function fitBars(plot) {
  const bars = plot.datasets.flatMap(({ data }) => data);
  const count = bars.filter(({ x }) => isOffScale(x)).length;
  const datasets = plot.datasets.map((dataset) => ({
    ...dataset,
    data: dataset.data.map((/** @type {ChartPart} */ bar) =>
      isOffScale(bar.x) ? { ...bar, x: null, range: undefined } : bar,
    ),
  }));
  const remarks = [
    count > 0 && `A log scale has no bar for ${countOf(count, "value")} at or below 0.`,
    bars.some(({ x, range }) => x > 0 && isOffScale(range?.[0])) &&
      "An arrow marks an interval that reaches below 0.",
  ];
  return { ...plot, datasets, remark: remarks.filter(Boolean).join(" ") };
}

/**
 * Moves each point that is off the scale to the chart's lower edge, as a triangle. The points of a dataset
 * that `isDerived` from the others are moved as they are, and are not counted.
 * @param {Plot} plot
 */
function fitPoints(plot) {
  const values = plot.datasets.flatMap(({ data }) => data.map((/** @type {ChartPart} */ { y }) => y));
  if (!values.some(isOffScale)) return { ...plot, remark: "" };
  const [low, high] = extent(values.filter((value) => value > 0));
  const edge = low > high ? 0.1 : Math.max(1e-305, low / Math.max(2, high ** 0.1 / low ** 0.1));
  const triangles = plot.datasets
    .filter(({ isDerived }) => !isDerived)
    .map(({ data, tip, link, borderColor, order }) => ({
      data: data
        .filter((/** @type {ChartPart} */ { y }) => isOffScale(y))
        .map((/** @type {ChartPart} */ point) => ({
          ...point,
          y: edge,
          tip: () => (point.tip ?? tip)?.(point) ?? [],
        })),
      link,
      order,
      borderColor,
      backgroundColor: borderColor,
      pointStyle: "triangle",
      rotation: 180,
      pointRadius: 6,
      pointHoverRadius: 8,
      clip: 10,
    }))
    .filter(({ data }) => data.length > 0);
  const datasets = plot.datasets.map((dataset) => ({
    ...dataset,
    data: dataset.data.map((/** @type {ChartPart} */ point) =>
      isOffScale(point.y) ? { ...point, y: dataset.isDerived ? edge : null } : point,
    ),
  }));
  /** @param {ChartPart} scale */
  const afterDataLimits = (scale) => {
    plot.y.afterDataLimits(scale);
    Object.assign(scale, { min: edge, max: Math.max(scale.max, 2 * edge) });
  };
  const count = triangles.flatMap(({ data }) => data).length;
  return {
    ...plot,
    datasets: [...datasets, ...triangles],
    y: { ...plot.y, afterDataLimits },
    remark: `▼ on the lower edge: ${countOf(count, "value")} at or below 0, which a log scale cannot show.`,
  };
}

/**
 * Returns the plot as it can be drawn on its scales, and a remark if that differs from its data.
 * @param {Plot} plot
 * @param {"scatter" | "bar"} type
 * @returns {Plot & {remark: string}}
 */
export function fitToScales(plot, type) {
  if ((type === "bar" ? plot.x : plot.y).type !== "logarithmic") return { ...plot, remark: "" };
  return type === "bar" ? fitBars(plot) : fitPoints(plot);
}

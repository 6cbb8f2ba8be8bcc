// Chart.js plugins that draw vertical lines and axes, error bars and labels.
import { colour } from "../theme.js";

/**
 * A rule is a vertical line across a chart.
 * @typedef {{x: number, label?: string}} Rule
 */

/**
 * An axis of parallel coordinates, which stands at the x of its index. `brush` is the selected range of y.
 * @typedef {{title: string, ticks: {y: number, label: string}[], brush?: number[]}} UprightAxis
 */

/**
 * Calls `draw` with the chart's canvas context, and restores the context's state afterwards.
 * @param {AnyChart} chart
 * @param {(context: CanvasRenderingContext2D) => void} draw
 */
function withContext({ ctx }, draw) {
  ctx.save();
  Object.assign(ctx, { font: `11px ${Chart.defaults.font.family}`, textBaseline: "middle", lineWidth: 1 });
  draw(ctx);
  ctx.restore();
}

/**
 * Draws text on a patch of the background colour, so that no line runs through it.
 * @param {CanvasRenderingContext2D} context
 * @param {string} text
 * @param {number} x
 * @param {number} y
 */
function drawLabel(context, text, x, y) {
  const textColour = context.fillStyle;
  context.fillStyle = colour("card");
  context.fillRect(x - 2, y - 7, context.measureText(text).width + 4, 14);
  context.fillStyle = textColour;
  context.fillText(text, x, y);
}

/** Draws each rule as a dashed line, with its label above the chart if there is room. */
const rulesPlugin = {
  id: "rules",
  /** @type {(chart: AnyChart, args: unknown, options: {rules: Rule[]}) => void} */
  afterDatasetsDraw(chart, _, options) {
    const { top, bottom, left, right } = chart.chartArea;
    const rowEnds = Array.from({ length: Math.floor(top / 15) }, () => -Infinity);
    withContext(chart, (context) => {
      Object.assign(context, { strokeStyle: colour("muted"), fillStyle: colour("text") });
      context.setLineDash([3, 3]);
      for (const rule of [...options.rules].sort((a, b) => a.x - b.x)) {
        const x = Math.round(chart.scales.x.getPixelForValue(rule.x)) + 0.5;
        if (!(x >= left - 1 && x <= right + 1)) continue;
        const { width } = context.measureText(rule.label ?? "");
        const start = Math.max(0, Math.min(x + 4, chart.width - width));
        // A label takes the highest row that is free, so that no line crosses a label.
        const row = rule.label ? rowEnds.findIndex((end) => end < Math.min(x, start)) : -1;
        context.stroke(new Path2D(`M${x},${row < 0 ? top : 15 * row + (start > x ? 3 : 16)} V${bottom}`));
        if (row < 0) continue;
        context.fillText(rule.label ?? "", start, 15 * row + 9);
        rowEnds[row] = start + width + 8;
      }
    });
  },
};

/**
 * @param {AnyChart} chart
 * @param {(raw: ChartPart, element: ChartPart, context: CanvasRenderingContext2D) => void} draw
 */
function forEachPoint(chart, draw) {
  withContext(chart, (context) => {
    chart.data.datasets.forEach((dataset, index) => {
      const { data } = chart.getDatasetMeta(index);
      dataset.data.forEach((raw, position) => draw(/** @type {ChartPart} */ (raw), data[position], context));
    });
  });
}

/**
 * Draws a point's `range` as an error bar along x, its `spread` as one along y, and its `caption` to its
 * right.
 */
const annotationsPlugin = {
  id: "annotations",
  /** @param {AnyChart} chart */
  afterDatasetsDraw(chart) {
    const { x: xScale, y: yScale } = chart.scales;
    const { left, right } = chart.chartArea;
    /** @param {number} value */
    const place = (value) => Math.min(right, Math.max(left, xScale.getPixelForValue(value) || left));
    forEachPoint(chart, ({ range, spread, caption, tone, x }, element, context) => {
      if (!range && !spread && !caption) return;
      Object.assign(context, { strokeStyle: colour("text"), fillStyle: colour(tone ?? "text") });
      if (range) {
        const [low, high] = range.map(place);
        // An interval that goes on beyond the scale ends in an arrow, since a cap would mean that it ends there.
        const start = range[0] < xScale.min ? "m5,-4 l-5,4 l5,4 m-5,-4" : "m0,-3 v6 m0,-3";
        context.stroke(new Path2D(`M${low},${element.y} ${start} H${high} m0,-3 v6`));
      }
      if (spread) {
        const [low, high] = spread.map((/** @type {number} */ value) => yScale.getPixelForValue(value));
        context.strokeStyle = element.options.borderColor;
        context.stroke(new Path2D(`M${element.x - 3},${low} h6 m-3,0 V${high} m-3,0 h6`));
      }
      const end =
        x === null ? left : Math.max(element.x, element.base ?? left, range ? place(range[1]) : left);
      if (caption) drawLabel(context, caption, end + 6, element.y);
    });
  },
};

/**
 * Writes a label inside a bar. The bar's `innerLabels` function returns candidates, and the first that fits
 * is used.
 */
const innerLabelsPlugin = {
  id: "innerLabels",
  /** @param {AnyChart} chart */
  afterDatasetsDraw(chart) {
    const { left, right } = chart.chartArea;
    forEachPoint(chart, ({ innerLabels, tone }, { x, y, base }, context) => {
      const [start, end] = [Math.max(left, base), Math.min(right, x)];
      if (!innerLabels || end - start < 16) return;
      /** @type {string | undefined} */
      const text = innerLabels().find(
        (/** @type {string} */ each) => context.measureText(each).width + 8 < end - start,
      );
      if (!text) return;
      context.fillStyle = colour(tone ?? "text");
      if (tone) drawLabel(context, text, start + 4, y);
      else context.fillText(text, start + 4, y);
    });
  },
};

/** Draws the axes of parallel coordinates. Each reaches from 0 to 1 on the chart's own y. */
const uprightsPlugin = {
  id: "uprights",
  /** @type {(chart: AnyChart, args: unknown, options: {uprights: UprightAxis[]}) => void} */
  afterDatasetsDraw(chart, _, options) {
    const heightOf = (/** @type {number} */ y) => chart.scales.y.getPixelForValue(y);
    withContext(chart, (context) => {
      options.uprights.forEach(({ title, ticks, brush }, index) => {
        const x = Math.round(chart.scales.x.getPixelForValue(index)) + 0.5;
        Object.assign(context, { strokeStyle: colour("text"), fillStyle: colour("text") });
        context.stroke(new Path2D(`M${x},${heightOf(0)} V${heightOf(1)}`));
        context.fillText(title, x - context.measureText(title).width / 2, 10);
        for (const { y, label } of ticks) {
          context.stroke(new Path2D(`M${x - 3},${heightOf(y)} h6`));
          drawLabel(context, label, x + 10, heightOf(y));
        }
        if (!brush) return;
        const [bottom, top] = brush.map(heightOf);
        context.strokeRect(x - 6, top - 4, 12, bottom - top + 8);
      });
    });
  },
};

export const plugins = [rulesPlugin, uprightsPlugin, annotationsPlugin, innerLabelsPlugin];

// What Chart.js does not draw by itself, as its plugins.
import { colour } from "../theme.js";

/** @typedef {{x: number, label?: string}} Rule */

/**
 * @param {AnyChart} chart
 * @param {(pen: CanvasRenderingContext2D) => void} draw
 */
function withPen({ ctx }, draw) {
  ctx.save();
  Object.assign(ctx, { font: `11px ${Chart.defaults.font.family}`, textBaseline: "middle", lineWidth: 1 });
  draw(ctx);
  ctx.restore();
}

/**
 * Text on a patch of the background, so that no line runs through it.
 * @param {CanvasRenderingContext2D} pen
 * @param {string} text
 * @param {number} x
 * @param {number} y
 */
function label(pen, text, x, y) {
  const ink = pen.fillStyle;
  pen.fillStyle = colour("card");
  pen.fillRect(x - 2, y - 7, pen.measureText(text).width + 4, 14);
  pen.fillStyle = ink;
  pen.fillText(text, x, y);
}

/** Upright dashed lines, each with its label above the chart if there is room. */
const rules = {
  id: "rules",
  /** @type {(chart: AnyChart, args: unknown, options: {rules: Rule[]}) => void} */
  afterDatasetsDraw(chart, _, options) {
    const { top, bottom, left, right } = chart.chartArea;
    const rowEnds = Array.from({ length: Math.floor(top / 15) }, () => -Infinity);
    withPen(chart, (pen) => {
      Object.assign(pen, { strokeStyle: colour("muted"), fillStyle: colour("text") });
      pen.setLineDash([3, 3]);
      for (const rule of [...options.rules].sort((a, b) => a.x - b.x)) {
        const x = Math.round(chart.scales.x.getPixelForValue(rule.x)) + 0.5;
        if (!(x >= left - 1 && x <= right + 1)) continue;
        const { width } = pen.measureText(rule.label ?? "");
        const start = Math.max(0, Math.min(x + 4, chart.width - width));
        // From the top down, so that no line crosses a label.
        const row = rule.label ? rowEnds.findIndex((end) => end < Math.min(x, start)) : -1;
        pen.stroke(new Path2D(`M${x},${row < 0 ? top : 15 * row + (start > x ? 3 : 16)} V${bottom}`));
        if (row < 0) continue;
        pen.fillText(rule.label ?? "", start, 15 * row + 9);
        rowEnds[row] = start + width + 8;
      }
    });
  },
};

/**
 * @param {AnyChart} chart
 * @param {(raw: ChartPart, element: ChartPart, pen: CanvasRenderingContext2D) => void} draw
 */
function forEachPoint(chart, draw) {
  withPen(chart, (pen) => {
    chart.data.datasets.forEach((dataset, index) => {
      const { data } = chart.getDatasetMeta(index);
      dataset.data.forEach((raw, position) => draw(/** @type {ChartPart} */ (raw), data[position], pen));
    });
  });
}

/** A point's `range` is an error bar along x, and its `spread` one along y. Its `caption` follows it. */
const annotations = {
  id: "annotations",
  /** @param {AnyChart} chart */
  afterDatasetsDraw(chart) {
    const { x: across, y: up } = chart.scales;
    const { left, right } = chart.chartArea;
    /** @param {number} value */
    const place = (value) => Math.min(right, Math.max(left, across.getPixelForValue(value) || left));
    forEachPoint(chart, ({ range, spread, caption, tone, x }, element, pen) => {
      if (!range && !spread && !caption) return;
      Object.assign(pen, { strokeStyle: colour("text"), fillStyle: colour(tone ?? "text") });
      if (range) {
        const [low, high] = range.map(place);
        pen.stroke(new Path2D(`M${low},${element.y - 3} v6 m0,-3 H${high} m0,-3 v6`));
      }
      if (spread) {
        const [low, high] = spread.map((/** @type {number} */ value) => up.getPixelForValue(value));
        pen.strokeStyle = element.options.borderColor;
        pen.stroke(new Path2D(`M${element.x - 3},${low} h6 m-3,0 V${high} m-3,0 h6`));
      }
      const end =
        x === null ? left : Math.max(element.x, element.base ?? left, range ? place(range[1]) : left);
      if (caption) label(pen, caption, end + 6, element.y);
    });
  },
};

/** A bar's `inscription` is written inside it, if it fits. */
const inscriptions = {
  id: "inscriptions",
  /** @param {AnyChart} chart */
  afterDatasetsDraw(chart) {
    const { left, right } = chart.chartArea;
    forEachPoint(chart, ({ inscription, tone }, { x, y, base }, pen) => {
      const [start, end] = [Math.max(left, base), Math.min(right, x)];
      if (!inscription || end - start < 16) return;
      /** @type {string | undefined} */
      const text = inscription().find(
        (/** @type {string} */ each) => pen.measureText(each).width + 8 < end - start,
      );
      if (!text) return;
      pen.fillStyle = colour(tone ?? "text");
      if (tone) label(pen, text, start + 4, y);
      else pen.fillText(text, start + 4, y);
    });
  },
};

export const marks = [rules, annotations, inscriptions];

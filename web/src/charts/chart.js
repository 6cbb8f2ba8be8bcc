import { h } from "../dom.js";
import { sum } from "../lists.js";
import { pictureButton } from "../saving/picture.js";
import { colour } from "../theme.js";
import { note, scroller } from "../widgets.js";
import { fitToScales } from "./log_scale.js";
import { plugins } from "./plugins.js";
import { pointerOptions } from "./pointer.js";

/**
 * A component that owns one Chart.js chart. It creates the chart, updates it at each drawing, and destroys it
 * when the component leaves the page.
 * @extends {preact.Component<{config: ChartPart, label: string, style: string, overlay: Content}>}
 */
class ChartCanvas extends preact.Component {
  #canvas = preact.createRef();
  /** @type {AnyChart | undefined} */
  #chart;

  componentDidMount() {
    const { type, data, options } = this.props.config;
    applyTheme();
    this.#chart = new Chart(this.#canvas.current, { type, data, options, plugins });
  }

  componentDidUpdate() {
    const { data, options } = this.props.config;
    applyTheme();
    if (this.#chart) Object.assign(this.#chart, { data, options }).update();
  }

  componentWillUnmount() {
    this.#chart?.destroy();
  }

  render() {
    const { label, style, overlay } = this.props;
    return h(
      "onward-chart",
      { role: "img", "aria-label": label, style },
      h("canvas", { ref: this.#canvas }),
      overlay,
    );
  }
}

/** Makes Chart.js write its text in the page's font and the current theme's colour. */
function applyTheme() {
  Chart.defaults.color = colour("muted");
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
}

/**
 * Gives a dot to each point that has no neighbour on the scale, since no line would show it.
 * @param {ChartPart} dataset
 */
function withLonePoints(dataset) {
  /** @type {boolean[]} */
  const isDrawn = dataset.data.map((/** @type {ChartPart} */ { y }) => Number.isFinite(y));
  const isAlone = isDrawn.map((drawn, index) => drawn && !isDrawn[index - 1] && !isDrawn[index + 1]);
  return isAlone.includes(true)
    ? { ...dataset, pointRadius: isAlone.map((alone) => (alone ? 3.5 : 0)) }
    : dataset;
}

/**
 * Returns a chart, with a button that saves it. A point or a whole dataset may have `tip`, a function that returns the lines of its
 * tooltip, and `link`, the address that a click opens.
 * @param {object} plot
 * @param {string} plot.label describes the chart to a screen reader
 * @param {ChartPart[]} plot.datasets
 * @param {ChartPart} plot.x
 * @param {ChartPart} plot.y
 * @param {"scatter" | "bar"} [plot.type] bars are horizontal
 * @param {number} [plot.height]
 * @param {import("./plugins.js").Rule[]} [plot.rules]
 * @param {Record<string, number>} [plot.padding]
 * @param {number} [plot.minWidth] below which the chart scrolls sideways, as the labels of bars need on a phone
 * @param {import("./plugins.js").UprightAxis[]} [plot.uprights]
 * @param {Content} [plot.overlay] lies over the canvas
 */
export function chart({
  label,
  type = "scatter",
  height = 300,
  rules = [],
  padding = {},
  minWidth = type === "bar" ? 460 : 0,
  uprights = [],
  overlay,
  ...plot
}) {
  const { datasets: fitted, x, y, remark } = fitToScales(plot, type);
  const datasets = fitted.map((dataset) => (dataset.marksLonePoints ? withLonePoints(dataset) : dataset));
  const { tooltip, ...handlers } = pointerOptions(datasets);
  const labelRows = Math.min(3, rules.filter((rule) => rule.label).length);
  const options = {
    animation: false,
    maintainAspectRatio: false,
    // A ratio of 2 keeps the chart sharp in print, but is too slow for a chart with many points.
    devicePixelRatio:
      sum(datasets.map(({ data }) => data.length)) > 5000 ? devicePixelRatio : Math.max(2, devicePixelRatio),
    indexAxis: type === "bar" ? "y" : "x",
    interaction: { mode: "nearest", axis: "xy", intersect: type === "bar" },
    layout: { padding: { top: 6 + 15 * labelRows, right: 10, ...padding } },
    scales: { x, y },
    ...handlers,
    plugins: { legend: { display: false }, rules: { rules }, uprights: { uprights }, tooltip },
  };
  const config = { type, data: { datasets }, options };
  const style = `height: ${height}px; min-width: ${minWidth}px`;
  // Chart.js cannot change the type of a chart, so that is its key.
  const element = preact.h(ChartCanvas, { key: type, config, label, style, overlay });
  return h(
    "div.savable",
    {},
    minWidth > 0 ? scroller(label, element) : element,
    h("div.saving", {}, remark && note(remark), pictureButton(label)),
  );
}

/**
 * Returns a dataset that is drawn as a line.
 * @param {ChartPart[]} data
 * @param {string} stroke
 * @param {ChartPart} more
 */
export const line = (data, stroke, more = {}) => ({
  data,
  showLine: true,
  borderColor: stroke,
  backgroundColor: stroke,
  borderWidth: 1.75,
  borderJoinStyle: "round",
  pointRadius: 0,
  ...more,
});

/**
 * Returns a dataset that is drawn as separate points.
 * @param {ChartPart[]} data
 * @param {string} fill
 * @param {ChartPart} more
 */
export const dots = (data, fill, more = {}) => ({
  data,
  borderColor: fill,
  backgroundColor: fill,
  pointRadius: 4,
  pointHoverRadius: 6,
  clip: 10,
  ...more,
});

/**
 * Returns a striped fill, so that colour is not the only thing that distinguishes a bar.
 * @param {string} stroke
 */
export function hatching(stroke) {
  const tile = Object.assign(document.createElement("canvas"), { width: 6, height: 6 });
  const context = /** @type {CanvasRenderingContext2D} */ (tile.getContext("2d"));
  Object.assign(context, { strokeStyle: stroke, lineWidth: 1.6 });
  context.stroke(new Path2D("M-1,7 L7,-1 M-1,1 L1,-1 M5,7 L7,5"));
  return context.createPattern(tile, "repeat");
}

import { h } from "../dom.js";
import { sum } from "../lists.js";
import { colour } from "../theme.js";
import { plugins } from "./plugins.js";

/**
 * A component that owns one Chart.js chart. It creates the chart, updates it at each drawing, and destroys it
 * when the component leaves the page.
 * @extends {preact.Component<{config: ChartPart, label: string, height: number}>}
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
    const { label, height } = this.props;
    return h(
      "onward-chart",
      { role: "img", "aria-label": label, style: `height: ${height}px` },
      h("canvas", { ref: this.#canvas }),
    );
  }
}

/** Makes Chart.js write its text in the page's font and the current theme's colour. */
function applyTheme() {
  Chart.defaults.color = colour("muted");
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
}

/**
 * Returns a chart. A point or a whole dataset may have `tip`, a function that returns the lines of its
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
 */
export function chart({ label, datasets, x, y, type = "scatter", height = 300, rules = [], padding = {} }) {
  /** @type {(found: {datasetIndex: number, index: number}[]) => string | undefined} */
  const linkOf = ([first]) => {
    const dataset = first && datasets[first.datasetIndex];
    return dataset && (dataset.data[first.index]?.link ?? dataset.link);
  };
  /** @param {ChartPart} item */
  const tipOf = ({ raw, dataset }) => (raw.tip ?? dataset.tip)?.(raw) ?? [];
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
    /** @type {(event: unknown, found: [], target: AnyChart) => void} */
    onHover: (_, found, { canvas }) => void (canvas.style.cursor = linkOf(found) ? "pointer" : ""),
    /** @type {(event: unknown, found: []) => void} */
    onClick: (_, found) => void (linkOf(found) && location.assign(String(linkOf(found)))),
    plugins: {
      legend: { display: false },
      rules: { rules },
      tooltip: {
        displayColors: false,
        filter: (/** @type {ChartPart} */ item, /** @type {number} */ index) =>
          index < 3 && tipOf(item).length > 0,
        callbacks: { title: () => "", label: tipOf },
      },
    },
  };
  // Chart.js cannot change the type of a chart. It need not, since only a bar chart is inside a scroller.
  const element = preact.h(ChartCanvas, { config: { type, data: { datasets }, options }, label, height });
  // A bar chart scrolls sideways, because on a phone its labels would leave no room for the bars.
  return type === "bar" ? h("div.scroller.bars", {}, element) : element;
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

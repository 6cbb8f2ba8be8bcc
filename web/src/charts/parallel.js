import { h } from "../dom.js";
import { shortenedApart } from "../shorten.js";
import { chart, line } from "./chart.js";

/** @typedef {import("./dimensions.js").Dimension} Dimension */

const HEIGHT = 420;
const PADDING = { top: 32, bottom: 12, left: 56, right: 110 };
const ROOM_FOR_AN_AXIS = 120;
// Lines pass this far below an axis for which they have no value.
const NO_VALUE = -0.1;
const GAP = { x: NaN, y: null };

/**
 * A component that lies over one axis, and reports the range that is dragged along it. A click gives none.
 * @extends {preact.Component<{left: string, bottom: number, onBrush: (range?: number[]) => void}, {from?: number, to?: number}>}
 */
class Brush extends preact.Component {
  /**
   * Returns how far down the brush a pointer is, as a share of its height.
   * @param {PointerEvent & {currentTarget: HTMLElement}} event
   */
  #depthOf({ clientY, currentTarget }) {
    return (clientY - currentTarget.getBoundingClientRect().top) / currentTarget.offsetHeight;
  }

  render() {
    const { left, bottom, onBrush } = this.props;
    const { from, to = 0 } = this.state;
    /** @typedef {(event: PointerEvent & {currentTarget: HTMLElement}) => void} Handler */
    /** @type {Record<string, Handler>} */
    const handlers = {
      onpointerdown: (event) => {
        event.currentTarget.setPointerCapture(event.pointerId);
        this.setState({ from: this.#depthOf(event), to: this.#depthOf(event) });
      },
      onpointermove: (event) => from !== undefined && this.setState({ to: this.#depthOf(event) }),
      onpointercancel: () => this.setState({ from: undefined }),
      onpointerup: (event) => {
        if (from === undefined) return;
        const drawnHeight = HEIGHT - PADDING.top - PADDING.bottom;
        const ends = [from, this.#depthOf(event)]
          .map((depth) => 1 - ((depth * HEIGHT - PADDING.top) / drawnHeight) * (1 - bottom))
          .sort((a, b) => a - b);
        this.setState({ from: undefined });
        onBrush(ends[1] - ends[0] > 0.01 ? ends : undefined);
      },
    };
    const dragged = from !== undefined && {
      style: `top: ${100 * Math.min(from, to)}%; height: ${100 * Math.abs(to - from)}%`,
    };
    return h("div.brush", { style: `left: ${left}`, ...handlers }, dragged && h("div", dragged));
  }
}

/**
 * Returns a chart with an upright axis for each dimension, and a line through them for each trial.
 * @param {object} plot
 * @param {Dimension[]} plot.dimensions
 * @param {{trials: Trial[], stroke: string, width: number}[]} plot.groups the first is drawn on top
 * @param {(dimension: Dimension) => number[] | undefined} plot.brushOf returns the range that is selected
 * @param {(dimension: Dimension, range?: number[]) => void} plot.onBrush
 */
export function parallelChart({ dimensions, groups, brushOf, onBrush }) {
  const all = groups.flatMap(({ trials }) => trials);
  const hasGaps = dimensions.map(({ placeOf }) => all.some((trial) => Number.isNaN(placeOf(trial))));
  const bottom = hasGaps.includes(true) ? NO_VALUE : 0;
  /** @param {Trial} trial */
  const pointsOf = (trial) => [
    ...dimensions.map(({ placeOf }, x) => ({
      x,
      y: Number.isNaN(placeOf(trial)) ? NO_VALUE : placeOf(trial),
    })),
    GAP,
  ];
  const last = dimensions.length - 1;
  const titles = shortenedApart(
    dimensions.map(({ title }) => title),
    20,
  );
  const sides = PADDING.left + PADDING.right;
  return chart({
    label: "Parallel coordinates",
    datasets: groups.map(({ trials, stroke, width }) =>
      line(trials.flatMap(pointsOf), stroke, { borderWidth: width, pointHoverRadius: 0, clip: 4 }),
    ),
    x: { type: "linear", display: false, min: 0, max: last },
    y: { type: "linear", display: false, min: bottom, max: 1 },
    uprights: dimensions.map((dimension, index) => ({
      title: titles[index],
      ticks: [...dimension.ticks, ...(hasGaps[index] ? [{ y: NO_VALUE, label: "no value" }] : [])],
      brush: brushOf(dimension),
    })),
    overlay: dimensions.map((dimension, index) =>
      preact.h(Brush, {
        left: `calc(${PADDING.left}px + (100% - ${sides}px) * ${index / last})`,
        bottom,
        onBrush: (range) => onBrush(dimension, range),
      }),
    ),
    height: HEIGHT,
    padding: PADDING,
    minWidth: sides + last * ROOM_FOR_AN_AXIS,
  });
}

import { quantity } from "../format.js";
import { shortenedApart } from "../shorten.js";
import { seriesColour } from "../theme.js";
import { legend } from "../widgets.js";
import { categoryAxis, numberAxis } from "./axes.js";
import { chart, hatching } from "./chart.js";

/**
 * A bar with no `value` is drawn as its caption alone.
 * @typedef {{value?: number, error?: number, caption: string, tone?: string, link?: string}} Bar
 */

/**
 * Returns a chart with a group of horizontal bars for each row. A group has one bar for each series.
 * @param {object} plot
 * @param {string} plot.title the title of the value axis
 * @param {string[]} plot.rows
 * @param {{name: string, bars: (Bar | undefined)[], fill?: string, isHatched?: boolean}[]} plot.series
 * @param {string} [plot.unit]
 * @param {boolean} [plot.isLog]
 * @param {import("./plugins.js").Rule[]} [plot.rules]
 */
export function groupedBars({ title, rows, series, unit = "", isLog = false, rules = [] }) {
  const fills = series.map(({ fill }, index) => fill ?? seriesColour(index));
  const shortNames = shortenedApart(
    series.map(({ name }) => name),
    18,
  );
  const datasets = series.map(({ name, bars, isHatched }, index) => ({
    backgroundColor: isHatched ? hatching(fills[index]) : fills[index],
    categoryPercentage: 0.82,
    barPercentage: 0.88,
    borderRadius: 2,
    data: bars.flatMap((bar, row) => {
      if (!bar) return [];
      const { value, error, caption, tone, link } = bar;
      const range = value !== undefined && error ? [value - error, value + error] : undefined;
      const tip = () => [`${rows[row]} ${name}`, caption || quantity(value, unit)];
      // The caption names the series too, so that the reader need not match colours.
      const named = series.length > 1 ? `${caption}  ·  ${shortNames[index]}` : caption;
      return { x: value ?? null, y: String(row), range, caption: named, tone, link, tip };
    }),
  }));
  const points = datasets.flatMap(({ data }) => data);
  const ends = points.map(({ x, range }) => range?.[1] ?? x ?? 0);
  const longest = Math.max(0, ...points.map(({ caption }) => caption.length));
  const starts = points.flatMap(({ x, range }) => [x ?? 0, range?.[0] ?? 0]);
  const least = Math.min(...starts.filter((start) => start > 0));
  const bounds = isLog
    ? { suggestedMin: least / 2 }
    : { beginAtZero: true, suggestedMin: Math.min(...starts) };
  return [
    series.length > 1 &&
      legend(
        series.map(({ name, isHatched }, index) => ({
          label: name,
          colour: fills[index],
          kind: isHatched ? "hatched" : "box",
        })),
      ),
    chart({
      type: "bar",
      label: `Bars of ${title}`,
      datasets,
      x: numberAxis(title, {
        unit,
        isLog,
        margin: 0,
        suggestedMax: Math.max(...ends, ...rules.map(({ x }) => x)),
        ...bounds,
      }),
      y: categoryAxis("", rows),
      height: 66 + 15 * rules.length + rows.length * (8 + 18 * series.length),
      padding: { right: Math.min(innerWidth / 3, 10 + 5.4 * longest) },
      rules,
    }),
  ];
}

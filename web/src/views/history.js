import { numberAxis } from "../charts/axes.js";
import { chart, dots, line } from "../charts/chart.js";
import { h } from "../dom.js";
import { countOf, formatNumber, formatParameter, quantity, relativeChange } from "../format.js";
import { distinct, extent, groupBy } from "../lists.js";
import { linkTo } from "../route.js";
import { shortened, shortenedApart } from "../shorten.js";
import { badge, toneOf } from "../status.js";
import { table } from "../table.js";
import { colour, seriesColour } from "../theme.js";
import { card, figureGrid, legend, note, toolbar, truncationNote, warningsCard } from "../widgets.js";

const MAX_CHARTS = 12;
const MAX_ROWS = 200;

/** @param {Series} series */
const cellOf = ({ key }) =>
  Object.entries(key)
    .map(([name, value]) => `${name}=${formatParameter(value)}`)
    .join(" ");

/** @param {Series} series */
const titleOf = (series) => [series.metric, cellOf(series)].filter(Boolean).join(", ");

/** @param {string | null} commit */
const shortCommit = (commit) => commit?.replace(/^([0-9a-f]{10})[0-9a-f]{30,}$/, "$1") ?? "";

/** @param {LevelChange} change */
const sizeOf = ({ change }) => relativeChange(change);

/**
 * Returns the runs' names without the folders that all of them share.
 * @param {RunHistory} history
 */
function shortRunNames({ runs }) {
  const folder = runs[0].source.replace(/[^/]*$/, "");
  const isShared = runs.every(({ run }) => run.startsWith(folder));
  return runs.map(({ run }) => (isShared ? run.slice(folder.length) : run));
}

/**
 * Returns the chart of one series: its values, its levels, and a line at each change.
 * @param {Series} series
 * @param {LevelChange[]} changes
 * @param {string[]} names of the runs
 * @param {number} height
 */
function seriesFigure(series, changes, names, height) {
  const unit = series.unit ?? "";
  const measured = series.points.filter(({ value }) => value !== null);
  const [lowest] = extent(measured.map(({ value }) => Number(value)));
  /** @param {Series["points"][0]} point */
  const drawn = ({ position, commit, value, n, status }) => ({
    x: position,
    y: value ?? lowest,
    tip: () =>
      [
        names[position],
        commit && `commit ${shortCommit(commit)}`,
        value === null ? `no value: ${status}` : quantity(value, unit) + (n > 1 ? `, the mean of ${n}` : ""),
      ].filter(Boolean),
  });
  // Only the ends of each level are drawn, and the gap between two levels keeps them apart.
  const levels = measured.flatMap(({ position, level }, index) => [
    ...(level !== measured[index - 1]?.level ? [{ x: position - 0.5, y: level }] : []),
    ...(level !== measured[index + 1]?.level
      ? [
          { x: position + 0.5, y: level },
          { x: position + 0.5, y: null },
        ]
      : []),
  ]);
  const verdicts = new Map(changes.map(({ position, verdict }) => [position, verdict]));
  const firsts = measured.filter(({ position }) => verdicts.has(position));
  const fills = firsts.map(({ position }) => colour(`${toneOf(verdicts.get(position) ?? "same")}-fill`));
  const failed = series.points.filter(({ value }) => value === null);
  const x = numberAxis("", { isWhole: true, min: -0.5, max: names.length - 0.5, margin: 0 });
  const shortNames = shortenedApart(names, 20);
  x.ticks.callback = (position) => shortNames[position] ?? "";
  return h(
    "figure",
    { key: titleOf(series) },
    h(
      "figcaption",
      {},
      titleOf(series),
      h("span.note", {}, ` ${series.goal === "min" ? "lower" : "higher"} is better`),
    ),
    chart({
      label: `History of ${titleOf(series)}`,
      datasets: [
        dots(firsts.map(drawn), colour("text"), {
          pointStyle: "rectRot",
          pointRadius: 7,
          backgroundColor: fills,
        }),
        line(levels, colour("text"), { pointHitRadius: 0 }),
        dots(measured.map(drawn), seriesColour(0), { pointRadius: names.length > 100 ? 1.5 : 2.5 }),
        dots(failed.map(drawn), colour("bad-fill"), { pointStyle: "crossRot", borderWidth: 2 }),
      ],
      x,
      y: numberAxis("", { unit }),
      rules: changes.map((change) => ({
        x: change.position - 0.5,
        label: `${sizeOf(change)}${change.verdict === "inconclusive" ? "?" : ""} ${shortened(shortCommit(change.commit), 24) || shortNames[change.position]}`,
      })),
      height,
    }),
  );
}

/**
 * @param {RunHistory} history
 * @param {LevelChange[]} changes
 * @param {LevelChange[]} listed
 */
function changeTable({ series }, changes, listed) {
  /** @type {(side: "before" | "after") => import("../table.js").Column<LevelChange>} */
  const level = (side) => ({
    title: side,
    kind: "number",
    value: (change) => change[side],
    cell: (change) => quantity(change[side], series[change.series].unit ?? ""),
  });
  const hasCommits = changes.some(({ commit }) => commit);
  return table(
    "Changes of level",
    [
      { title: "verdict", cell: ({ verdict }) => badge(verdict) },
      {
        title: "series",
        kind: "prose",
        cell: (change) =>
          h(
            "a",
            { href: linkTo("history", { series: titleOf(series[change.series]) }) },
            titleOf(series[change.series]),
          ),
      },
      { title: "since", cell: ({ run }) => run },
      hasCommits && { title: "commit", cell: ({ commit }) => h("code", {}, shortCommit(commit)) },
      hasCommits && {
        title: "previous commit",
        cell: (change) => h("code", {}, shortCommit(change.previous_commit)),
      },
      level("before"),
      level("after"),
      { title: "change", kind: "number", value: ({ change }) => Number(change), cell: sizeOf },
      {
        title: "lasted",
        kind: "number",
        value: ({ lasted }) => lasted,
        cell: ({ lasted }) => countOf(lasted, "run"),
      },
      {
        title: "p",
        kind: "number",
        value: ({ p_value }) => p_value,
        cell: ({ p_value }) => formatNumber(p_value, 2),
      },
    ],
    listed,
    { all: changes },
  );
}

/**
 * Returns the overview's card on the history, which counts the changes and names the latest.
 * @param {RunHistory} history
 */
export function historySummary({ summary, changes, series }) {
  const latest = changes.find(({ verdict }) => verdict !== "inconclusive") ?? changes[0];
  return card(
    "Over time",
    h("a.corner", { href: linkTo("history") }, "Every change"),
    h("p", {}, summary),
    note(
      "The latest: ",
      badge(latest.verdict),
      " ",
      h("code", {}, titleOf(series[latest.series])),
      `, ${sizeOf(latest)} since ${latest.run}`,
    ),
  );
}

/**
 * Returns the indices of the series whose title is `text`, or else of those whose title has all its words.
 * @param {Series[]} series
 * @param {string} text
 */
function matching(series, text) {
  const titles = series.map(titleOf);
  if (titles.includes(text)) return [titles.indexOf(text)];
  const words = text.toLowerCase().split(/\s+/);
  return titles.flatMap((title, index) =>
    words.every((word) => title.toLowerCase().includes(word)) ? index : [],
  );
}

/**
 * Returns the History view, which lists the changes and draws the series, those that changed last first.
 * @param {Page} page
 */
export function historyView({ report, route }) {
  const { history } = report.overview;
  if (!history) return null;
  const wanted = new Set(matching(history.series, route.get("series")));
  const changes = history.changes.filter(({ series }) => wanted.has(series));
  const bySeries = groupBy(changes, ({ series }) => series);
  const shown = distinct([...bySeries.keys(), ...wanted]).slice(0, MAX_CHARTS);
  const listed = changes.slice(0, MAX_ROWS);
  const names = shortRunNames(history);
  const oninput = (/** @type {{target: HTMLInputElement}} */ { target }) =>
    route.set({ series: target.value });
  return [
    toolbar(
      h(
        "label.control.filter",
        {},
        h("span", {}, "Series"),
        h("input", {
          type: "search",
          value: route.get("series"),
          placeholder: "any words of a cell or a metric",
          spellcheck: false,
          oninput,
        }),
      ),
    ),
    card(
      "Changes, latest first",
      h("p", {}, history.summary),
      listed.length > 0 && changeTable(history, changes, listed),
      truncationNote(listed.length, changes.length, "changes. The command 'onward history' has them all."),
    ),
    card(
      "Series",
      legend([
        { label: "a run", colour: seriesColour(0), kind: "dot" },
        { label: "the level", colour: colour("text"), kind: "line" },
        { label: "the first run of a new level", colour: colour("muted"), kind: "diamond" },
        { label: "no value", colour: colour("bad-fill"), kind: "cross" },
      ]),
      figureGrid(
        shown.map((index) =>
          seriesFigure(history.series[index], bySeries.get(index) ?? [], names, shown.length > 1 ? 220 : 380),
        ),
      ),
      shown.length === 0 && note("No series matches."),
      truncationNote(
        shown.length,
        wanted.size,
        "series, those that changed last first. Type above to find others.",
      ),
    ),
    warningsCard(history.warnings),
  ];
}

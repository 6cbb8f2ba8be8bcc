import { categoryAxis, numberAxis } from "../charts/axes.js";
import { chart, hatching } from "../charts/chart.js";
import { RunClock } from "../clock.js";
import { h } from "../dom.js";
import { dateAndTime, duration, withCommas } from "../format.js";
import { groupBy, sortedBy, sum } from "../lists.js";
import { causeOfLoss, EXPLANATIONS } from "../lost_work.js";
import { shortId } from "../report.js";
import { linkToTrial } from "../route.js";
import { badge, symbolOf, countByStatus, toneOf } from "../status.js";
import { durationColumn, table } from "../table.js";
import { colour } from "../theme.js";
import {
  card,
  definitionList,
  truncationNote,
  legend,
  note,
  select,
  parameterLabels,
  toolbar,
  trialLink,
} from "../widgets.js";

const MAX_BARS = 10_000;
const MAX_LOSSES = 20;
const ZOOMS = ["1", "4", "16", "64", "256", "1024"];

/**
 * Returns the attempts' total and lost seconds, the number of restarts, and the share of the work that was
 * kept.
 * @param {Span[]} spans
 */
export function goodputOf(spans) {
  const total = sum(spans.map((span) => span.duration));
  const lost = sum(spans.map((span) => span.lost));
  const restarts = spans.length - new Set(spans.map(({ row }) => row)).size;
  return { total, lost, restarts, share: total > 0 ? `${Math.floor(100 * (1 - lost / total) + 1e-9)}%` : "" };
}

/**
 * Returns the lanes of the timeline. Each attempt goes in the first free slot of the place where it ran.
 * Workers would make poor lanes, because they come and go.
 * @param {Span[]} spans
 */
function assignSlots(spans) {
  const places = sortedBy([...groupBy(spans, ({ place }) => place)], ([place]) => place);
  return places.flatMap(([place, atPlace]) => {
    /** @type {Span[][]} */
    const slots = [];
    for (const span of atPlace.toSorted((a, b) => a.start - b.start)) {
      const free = slots.find(
        (slot) => slot[slot.length - 1].start + slot[slot.length - 1].duration <= span.start + 1e-4,
      );
      if (!free?.push(span)) slots.push([span]);
    }
    return slots.map((slot, index) => ({
      name: slots.length > 1 ? `${place}, slot ${index + 1}` : place,
      spans: slot,
    }));
  });
}

/** @type {(report: Page["report"], span: Span) => string} */
const causeOf = (report, span) => causeOfLoss(report, report.trials[span.row], span);

/**
 * Returns the label for an attempt's bar. A member of a population is labelled by id, since its parameters
 * change.
 * @param {Page["report"]} report
 * @param {Span} span
 */
function nameOf(report, { row, leg, attempt }) {
  return leg ? shortId(report.trials[row]) : report.label(report.trials[row]) || `attempt ${attempt}`;
}

/**
 * @param {Page["report"]} report
 * @param {Span} span
 */
function reasonForLoss(report, span) {
  if (span.evidence) return h("code", {}, span.evidence);
  const explanation =
    EXPLANATIONS[causeOf(report, span)] ?? (span.lost < span.duration && EXPLANATIONS.unsaved);
  return explanation && note(explanation);
}

/**
 * Returns an attempt's bars: one for the work that was kept and one for the work that was lost, where there
 * is any.
 * @param {Page["report"]} report
 * @param {RunClock} clock
 * @param {Span} span
 * @param {number} slot
 */
function barsOf(report, clock, span, slot) {
  const trial = report.trials[span.row];
  const start = clock.at(span.start);
  const [keptUntil, end] = [start + span.duration - span.lost, start + span.duration];
  const cause = causeOf(report, span);
  const tip = () => [
    report.title(trial),
    `attempt ${span.attempt}: ${span.status}, ${duration(span.duration)}${span.lost > 0 ? `, of which ${duration(span.lost)} lost (${cause})` : ""}`,
  ];
  const common = { y: String(slot), link: linkToTrial(trial), tip };
  const sign = span.status === "ok" || span.lost > 0 ? "" : `${symbolOf(span.status)} `;
  const names = () => [sign + nameOf(report, span), sign + shortId(trial), sign];
  const causes = () => [`${symbolOf(cause)} ${cause}`, symbolOf(cause)];
  return {
    kept: keptUntil > start ? [{ ...common, x: [start, keptUntil], innerLabels: names }] : [],
    lost: span.lost > 0 ? [{ ...common, x: [keptUntil, end], innerLabels: causes, tone: toneOf(cause) }] : [],
  };
}

/** @param {Page} page */
function slotsCard({ report, route }) {
  const { spans } = report.overview;
  const clock = new RunClock(spans);
  const zoom = route.oneOf("zoom", ZOOMS);
  const position = Math.min(1000, Math.max(0, Number(route.get("position")) || 0));
  const width = clock.length / Number(zoom);
  const from = ((clock.length - width) * position) / 1000;
  const inView = spans.filter(
    (span) => clock.at(span.start) <= from + width && clock.at(span.start) + span.duration >= from,
  );
  const drawn = new Set(
    sortedBy(inView, (span) => (span.lost > 0 ? Infinity : span.duration), true).slice(0, MAX_BARS),
  );
  const slots = assignSlots(spans);
  const bars = slots.flatMap((slot, index) =>
    slot.spans.filter((span) => drawn.has(span)).map((span) => barsOf(report, clock, span, index)),
  );
  const borderWidth = drawn.size > 300 * slots.length ? 0 : 1;
  const keptColour = colour(borderWidth > 0 ? "kept" : "series-0");
  const barStyle = {
    grouped: false,
    borderSkipped: false,
    borderWidth,
    barPercentage: 0.9,
    categoryPercentage: 0.9,
  };
  const slider = h("input", {
    type: "range",
    max: 1000,
    value: String(position),
    oninput: (/** @type {{target: HTMLInputElement}} */ { target }) => route.set({ position: target.value }),
  });
  const { total, lost, share, restarts } = goodputOf(spans);
  const losses = countByStatus(spans.filter((span) => span.lost > 0).map((span) => causeOf(report, span)));
  return card(
    "Attempts on slots",
    definitionList([
      ["Attempts", withCommas(spans.length)],
      ["Restarts", withCommas(restarts)],
      ["Trial time", duration(total)],
      ["Work kept", share],
      ["Work lost", duration(lost)],
    ]),
    toolbar(
      select(
        route,
        "Zoom",
        "zoom",
        ZOOMS.map((factor) => [factor, `${factor}×`]),
        zoom,
      ),
      zoom !== "1" && h("label.control.filter", {}, h("span", {}, "Position"), slider),
    ),
    legend([
      { label: "kept work", colour: keptColour },
      {
        label: ["lost work", losses.map(([status, count]) => [" ", badge(status, count)])],
        colour: colour("bad-fill"),
        kind: "hatched",
      },
    ]),
    chart({
      type: "bar",
      label: "Attempts on slots over time",
      datasets: [
        {
          ...barStyle,
          data: bars.flatMap((bar) => bar.lost),
          backgroundColor: hatching(colour("bad-fill")),
          borderColor: colour("bad-fill"),
          borderWidth: 1,
          minBarLength: 2,
        },
        {
          ...barStyle,
          data: bars.flatMap((bar) => bar.kept),
          backgroundColor: keptColour,
          borderColor: colour("series-0"),
        },
      ],
      x: numberAxis(`time since ${dateAndTime(clock.origin)}`, {
        unit: "s",
        min: from,
        max: from + width,
        margin: 0,
      }),
      y: categoryAxis(
        "",
        slots.map(({ name }) => name),
      ),
      rules: clock.rules(),
      height:
        64 +
        15 * Math.min(3, clock.idleGaps.length) +
        Math.min(4000, slots.length * (slots.length > 16 ? 20 : 40)),
    }),
    truncationNote(
      drawn.size,
      inView.length,
      "attempts: those that lost work, and the longest. Zoom in for the rest.",
    ),
  );
}

/**
 * Returns the Timeline view, which shows when and where each attempt ran, and what work was lost.
 * @param {Page} page
 */
export function timelineView(page) {
  const { report } = page;
  const { trials, axes, overview } = report;
  const losses = sortedBy(
    overview.spans.filter(({ lost }) => lost > 0),
    ({ lost }) => lost,
    true,
  );
  const shown = losses.slice(0, MAX_LOSSES);
  const list = table(
    "Lost work",
    [
      { title: "trial", cell: ({ row }) => trialLink(trials[row]) },
      axes.length > 0 &&
        !losses.some(({ leg }) => leg) && {
          title: "parameters",
          cell: ({ row }) => h("span.clipped", {}, parameterLabels(axes, trials[row])),
        },
      { title: "attempt", kind: "number", cell: ({ attempt }) => attempt },
      { title: "cause", cell: (span) => badge(causeOf(report, span)) },
      durationColumn("took", (span) => span.duration),
      durationColumn("lost", ({ lost }) => lost),
      { title: "where", cell: ({ place }) => place },
      { title: "evidence", kind: "prose", cell: (span) => reasonForLoss(report, span) },
    ],
    shown,
    { keyOf: ({ row, attempt }) => `${trials[row].key} ${attempt}`, all: losses },
  );
  return [
    slotsCard(page),
    losses.length > 0 &&
      card("Lost work", list, truncationNote(shown.length, losses.length, "attempts: those that lost most.")),
  ];
}

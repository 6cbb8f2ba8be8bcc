import { categoryAxis, numberAxis } from "../charts/axes.js";
import { chart, hatching } from "../charts/chart.js";
import { Clock } from "../clock.js";
import { h } from "../dom.js";
import { dateAndTime, duration, withCommas } from "../format.js";
import { groupBy, sortedBy, sum } from "../lists.js";
import { shortId } from "../report.js";
import { linkToTrial } from "../route.js";
import { badge, signOf, tally, toneOf } from "../status.js";
import { colour } from "../theme.js";
import {
  card,
  facts,
  leftOut,
  legend,
  note,
  select,
  settingsOf,
  table,
  toolbar,
  trialLink,
} from "../widgets.js";

const MOST_BARS = 10_000;
const MOST_LOSSES = 20;
const ZOOMS = ["1", "4", "16", "64", "256", "1024"];

/** @param {Span[]} spans */
export function goodputOf(spans) {
  const total = sum(spans.map((span) => span.duration));
  const lost = sum(spans.map((span) => span.lost));
  const restarts = spans.length - new Set(spans.map(({ row }) => row)).size;
  return { total, lost, restarts, share: total > 0 ? `${Math.floor(100 * (1 - lost / total) + 1e-9)}%` : "" };
}

/**
 * Gives each attempt the first slot of its place that is free. Workers come and go, so they make poor lanes.
 * @param {Span[]} spans
 */
function inSlots(spans) {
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

/** @param {Span} span */
const wasReplaced = (span) => span.leg && span.status === "paused" && span.lost === span.duration;

/**
 * A member of a population goes by its id, since its parameters change.
 * @param {Page["report"]} report
 * @param {Span} span
 */
function nameOf(report, { row, leg, attempt }) {
  return leg ? shortId(report.trials[row]) : report.label(report.trials[row]) || `attempt ${attempt}`;
}

/** @param {Span} span */
function reasonForLoss(span) {
  if (span.evidence) return h("code", {}, span.evidence);
  if (wasReplaced(span)) return note("It went on from another member's checkpoint.");
  return span.lost < span.duration && note("The time after its last checkpoint.");
}

/**
 * @param {Page["report"]} report
 * @param {Clock} clock
 * @param {Span} span
 * @param {number} slot
 */
function barsOf(report, clock, span, slot) {
  const trial = report.trials[span.row];
  const start = clock.at(span.start);
  const [keptUntil, end] = [start + span.duration - span.lost, start + span.duration];
  const tip = () => [
    report.title(trial),
    `attempt ${span.attempt}: ${span.status}, ${duration(span.duration)}${span.lost > 0 ? `, of which ${duration(span.lost)} lost` : ""}`,
  ];
  const common = { y: String(slot), link: linkToTrial(trial), tip };
  const sign = span.status === "ok" || span.lost > 0 ? "" : `${signOf(span.status)} `;
  const names = () => [sign + nameOf(report, span), sign + shortId(trial), sign];
  const cause = wasReplaced(span) ? "replaced" : span.status;
  const causes = () => [`${signOf(span.status)} ${cause}`, signOf(span.status)];
  return {
    kept: keptUntil > start ? [{ ...common, x: [start, keptUntil], inscription: names }] : [],
    lost:
      span.lost > 0
        ? [{ ...common, x: [keptUntil, end], inscription: causes, tone: toneOf(span.status) }]
        : [],
  };
}

/** @param {Page} page */
function slotsCard({ report, route }) {
  const { spans } = report.overview;
  const clock = new Clock(spans);
  const zoom = route.oneOf("zoom", ZOOMS);
  const position = Math.min(1000, Math.max(0, Number(route.get("position")) || 0));
  const width = clock.length / Number(zoom);
  const from = ((clock.length - width) * position) / 1000;
  const inView = spans.filter(
    (span) => clock.at(span.start) <= from + width && clock.at(span.start) + span.duration >= from,
  );
  const drawn = new Set(
    sortedBy(inView, (span) => (span.lost > 0 ? Infinity : span.duration), true).slice(0, MOST_BARS),
  );
  const slots = inSlots(spans);
  const bars = slots.flatMap((slot, index) =>
    slot.spans.filter((span) => drawn.has(span)).map((span) => barsOf(report, clock, span, index)),
  );
  const borderWidth = drawn.size > 300 * slots.length ? 0 : 1;
  const keptColour = colour(borderWidth > 0 ? "kept" : "series-0");
  const look = {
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
  const losses = tally(spans.filter((span) => span.lost > 0).map(({ status }) => status));
  return card(
    "Attempts on slots",
    facts([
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
          ...look,
          data: bars.flatMap((bar) => bar.lost),
          backgroundColor: hatching(colour("bad-fill")),
          borderColor: colour("bad-fill"),
          borderWidth: 1,
          minBarLength: 2,
        },
        {
          ...look,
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
        15 * Math.min(3, clock.pauses.length) +
        Math.min(4000, slots.length * (slots.length > 16 ? 20 : 40)),
    }),
    leftOut(
      drawn.size,
      inView.length,
      "attempts: those that lost work, and the longest. Zoom in for the rest.",
    ),
  );
}

/** @param {Page} page */
export function timelineView(page) {
  const { trials, axes, overview } = page.report;
  const losses = overview.spans.filter(({ lost }) => lost > 0);
  const shown = sortedBy(losses, ({ lost }) => lost, true).slice(0, MOST_LOSSES);
  const list = table(
    "Lost work",
    [
      { title: "trial", cell: ({ row }) => trialLink(trials[row]) },
      axes.length > 0 &&
        !losses.some(({ leg }) => leg) && {
          title: "parameters",
          cell: ({ row }) => h("span.clipped", {}, settingsOf(axes, trials[row])),
        },
      { title: "attempt", kind: "number", cell: ({ attempt }) => attempt },
      { title: "ended", cell: ({ status }) => badge(status) },
      { title: "took", kind: "number", cell: (span) => duration(span.duration) },
      { title: "lost", kind: "number", cell: ({ lost }) => duration(lost) },
      { title: "where", cell: ({ place }) => place },
      { title: "evidence", kind: "prose", cell: reasonForLoss },
    ],
    shown,
    ({ row, attempt }) => `${trials[row].key} ${attempt}`,
  );
  return [
    slotsCard(page),
    losses.length > 0 &&
      card("Lost work", list, leftOut(shown.length, losses.length, "attempts: those that lost most.")),
  ];
}

// The cards on population-based training (PBT).
import { categoryAxis, numberAxis } from "../charts/axes.js";
import { chart, dots, line } from "../charts/chart.js";
import { h } from "../dom.js";
import { formatParameter, quantity, withCommas } from "../format.js";
import { asNumber, distinct, extent } from "../lists.js";
import { shortId } from "../report.js";
import { linkToTrial } from "../route.js";
import { table } from "../table.js";
import { colour } from "../theme.js";
import { card, figureGrid, truncationNote, legend, select, toolbar, trialLink } from "../widgets.js";

/** @typedef {NonNullable<Details["schedule"]>} Schedule */

const MAX_MEMBERS = 100;
const GAP = { x: NaN, y: null };

/**
 * Returns the members of the population, best first, their schedules, and the member that the reader has
 * chosen.
 * @param {Page} page
 */
function populationOf({ report, route, detailsCache }) {
  const segments = report.overview.spans.flatMap(({ leg, row }) =>
    leg ? { ...leg, trial: report.trials[row] } : [],
  );
  const active = new Set(segments.map(({ trial }) => trial));
  const members = report.ranked.filter((trial) => active.has(trial)).slice(0, MAX_MEMBERS);
  const chosen = members.find(({ key }) => key === route.get("member")) ?? members[0];
  const schedules = detailsCache.details(members, "curves").map((details) => details?.schedule ?? []);
  /** @param {Trial} member */
  const endOf = (member) => segments.findLast(({ trial }) => trial === member)?.to ?? 0;
  return {
    segments,
    members,
    chosen,
    schedules,
    endOf,
    size: active.size,
    lastStep: extent(segments.map(({ to }) => to))[1],
  };
}

/**
 * Returns a card that shows which member took whose checkpoint, and highlights the chosen member's ancestry.
 * @param {Page} page
 */
export function lineageCard(page) {
  const { report, route } = page;
  const { segments, members, chosen, schedules, endOf, size, lastStep } = populationOf(page);
  const lanes = new Map(members.map(({ key }, lane) => [key, String(lane)]));
  // The line from a donor to its clone is slanted, so that the lines at one step do not hide each other.
  const slant = lastStep / 80;
  const shown = segments.filter(({ trial }) => lanes.has(trial.key));
  const clones = shown.flatMap(({ donor, from, trial }) =>
    donor && lanes.has(donor) ? { donor, from, trial } : [],
  );
  const training = shown.flatMap(({ trial, from, to, donor }) => [
    { x: from + (donor ? slant : 0), y: lanes.get(trial.key) },
    { x: Math.max(to, from + (donor ? slant : 0)), y: lanes.get(trial.key) },
    GAP,
  ]);
  const copying = clones.flatMap(({ donor, from, trial }) => [
    { x: from, y: lanes.get(donor) },
    { x: from + slant, y: lanes.get(trial.key) },
    GAP,
  ]);
  const arrivals = clones.map(({ donor, from, trial }) => ({
    x: from + slant,
    y: lanes.get(trial.key),
    link: linkToTrial(trial),
    tip: () => [
      `${shortId(trial)} took the checkpoint of ${shortId({ key: donor })} at step ${withCommas(from)}`,
    ],
  }));
  const ancestry = schedules[members.indexOf(chosen)].flatMap((stage, index, all) => [
    {
      x: stage.from_step + (index > 0 && all[index - 1].trial !== stage.trial ? slant : 0),
      y: lanes.get(stage.trial) ?? null,
    },
    { x: all[index + 1]?.from_step ?? endOf(chosen), y: lanes.get(stage.trial) ?? null },
  ]);
  const ends = members.map((member, lane) => ({
    x: endOf(member),
    y: String(lane),
    link: linkToTrial(member),
    caption: ` ${member.status === "ok" && report.objective ? quantity(report.scoreOf(member), report.objective.unit) : member.status}`,
    tip: () => [report.title(member)],
  }));
  return card(
    "Lineage",
    toolbar(
      select(
        route,
        "Follow",
        "member",
        members.map((member) => [member.key, report.title(member)]),
        chosen.key,
      ),
    ),
    legend([
      { label: `ancestry of ${shortId(chosen)}`, colour: colour("series-1"), kind: "thick" },
      { label: "training", colour: colour("faint"), kind: "line" },
      { label: "takes another member's checkpoint", colour: colour("series-0"), kind: "triangle" },
    ]),
    chart({
      label: "The population's lineage",
      datasets: [
        dots(ends, colour("text"), { pointRadius: 3 }),
        dots(arrivals, colour("series-0"), { pointStyle: "triangle", rotation: 90, pointRadius: 6 }),
        line(ancestry, colour("series-1"), { borderWidth: 4 }),
        line(copying, colour("series-0"), { borderWidth: 1, borderDash: [4, 3] }),
        line(training, colour("faint"), { borderWidth: 2.5 }),
      ],
      x: numberAxis("step", { isWhole: true, min: 0, margin: 0 }),
      y: categoryAxis("", members.map(shortId)),
      height: 70 + members.length * (members.length > 16 ? 18 : 36),
      padding: { right: 70 },
    }),
    truncationNote(members.length, size, "members: the best."),
  );
}

/**
 * Returns a table of the stages of a member's training, with the parameters that applied in each.
 * @param {Page["report"]} report
 * @param {Schedule} schedule
 */
export function scheduleTable(report, schedule) {
  const mutated = report.overview.domains.filter((domain) => domain.is_mutated).map(({ name }) => name);
  const names = mutated.length > 0 ? mutated : Object.keys(schedule[0].params);
  /** @type {import("../table.js").Column<Schedule[0]>[]} */
  const values = names.map((name) => ({
    title: name,
    kind: "number",
    value: ({ params }) => params[name],
    cell: ({ params }) => formatParameter(params[name]),
  }));
  const stages = table(
    "Schedule",
    [
      { title: "from step", value: (stage) => stage.from_step, cell: (stage) => withCommas(stage.from_step) },
      { title: "trained by", cell: ({ trial }) => trialLink({ key: trial }) },
      ...values,
    ],
    schedule,
  );
  return h("div.compact", {}, stages);
}

/**
 * Returns a card that draws each mutated parameter by step, and highlights the chosen member.
 * @param {Page} page
 */
export function scheduleCard(page) {
  const { report } = page;
  const { members, chosen, schedules, endOf } = populationOf(page);
  const own = schedules[members.indexOf(chosen)];
  if (own.length === 0) return null;
  const mutated = report.overview.domains.filter((domain) => domain.is_mutated);
  const figures = mutated.map(({ name, scale }) => {
    const choices = distinct(schedules.flat().map(({ params }) => params[name]));
    /** @param {Schedule[0]} stage */
    const heightOf = ({ params }) =>
      scale === "category" ? String(choices.indexOf(params[name])) : asNumber(params[name]);
    const datasets = members.map((member, index) => {
      const stages = [
        ...schedules[index],
        ...schedules[index].slice(-1).map((last) => ({ ...last, from_step: endOf(member) })),
      ];
      const data = stages.map((stage) => ({
        x: stage.from_step,
        y: heightOf(stage),
        tip: () => [`${shortId(member)}: ${name}=${formatParameter(stage.params[name])}`],
      }));
      const isChosen = member === chosen;
      return line(data, colour(isChosen ? "series-1" : "faint"), {
        stepped: true,
        borderWidth: isChosen ? 3 : 1.25,
        order: isChosen ? 0 : 1,
      });
    });
    return chart({
      label: `${name} by step`,
      datasets,
      x: numberAxis("step", { isWhole: true, min: 0, margin: 0 }),
      y:
        scale === "category"
          ? categoryAxis(name, choices.map(formatParameter))
          : numberAxis(name, { isLog: scale === "logarithmic" }),
      height: 240,
    });
  });
  return card(
    `The schedule of ${shortId(chosen)}`,
    legend([
      { label: shortId(chosen), colour: colour("series-1"), kind: "thick" },
      { label: "the other members", colour: colour("faint"), kind: "line" },
    ]),
    figureGrid(figures),
    scheduleTable(report, own),
  );
}

import { groupedBars } from "../charts/bars.js";
import { h } from "../dom.js";
import { ratio } from "../format.js";
import { sortedBy } from "../lists.js";
import { linkTo } from "../route.js";
import { table } from "../table.js";
import { asSentence, card, caution, truncationNote, note, select, toolbar } from "../widgets.js";
import {
  colourOf,
  coverageOf,
  measuredWorkloads,
  speedupHistoryCard,
  workloadsOf,
} from "./speedup_history.js";

/** @typedef {Variant["workloads"][0]} Workload */

/**
 * Returns a workload's speedup, or why it has none. One that lacks only some of its cells has both.
 * @param {Workload | undefined} workload
 */
const describeWorkload = (workload) =>
  !workload?.speedup
    ? (workload?.why_not ?? "not run")
    : ratio(workload.speedup) + (workload.why_not && ` (in part: ${workload.why_not})`);

/**
 * Returns a variant's geometric mean, with a mark if that is not over all workloads.
 * @param {Variant} variant
 * @param {number} workloads
 */
const describeMean = (variant, workloads) =>
  variant.geomean ? `${ratio(variant.geomean)} ${coverageOf(variant, workloads)}`.trim() : "no value";

/**
 * Returns the latest results of each variant, other than those that all are measured against.
 * @param {Speedup} speedup
 */
const latestVariants = ({ history }) => history.filter((each) => each.is_latest && !each.is_baseline);

/**
 * Returns a sentence on the variant that is fastest now, or null if no variant has a speedup.
 * @param {Speedup} speedup
 */
export function fastestVariant(speedup) {
  const { metric, by, baseline } = speedup;
  const latest = latestVariants(speedup);
  const others = latest.filter((each) => !each.is_baseline_variant && !each.is_outdated);
  const rerun = latest.find((each) => each.is_baseline_variant && each.geomean);
  const byMean = sortedBy(others, ({ geomean }) => geomean?.value, true);
  const faster = byMean.filter(({ geomean }) => geomean && geomean.value > (rerun?.geomean?.value ?? 1));
  // A mean over fewer workloads may be higher only because it lacks a slow one.
  const [best = byMean[0]] = sortedBy(faster, (each) => measuredWorkloads(each).length, true);
  if (!best?.geomean) return null;
  const workloads = workloadsOf(latest).length;
  const isNoise = Math.abs(best.geomean.value - (rerun?.geomean?.value ?? 1)) < best.geomean.error;
  const text = [
    faster.length === 0 && `No variant is faster than ${rerun ? "the latest " : ""}${by}=${baseline}. `,
    `In ${metric}, `,
    h("strong", {}, `${by}=${best.variant}`),
    " runs at ",
    h("strong", {}, describeMean(best, workloads)),
    ` the speed of ${rerun ? "the oldest " : ""}${baseline}`,
    rerun && `, and the latest ${baseline} at ${describeMean(rerun, workloads)}`,
    isNoise ? ". The difference is within the noise. " : ". ",
  ];
  return h("p.finding", {}, text, h("a", { href: linkTo("speedups", { by }) }, "All speedups"));
}

/**
 * Returns a table with a row for each variant on each workload.
 * @param {Page["report"]} report
 * @param {Speedup} speedup
 */
function speedupTable(report, speedup) {
  const { key, by } = speedup;
  const rows = latestVariants(speedup).flatMap(({ variant, batch, is_outdated, workloads }) =>
    workloads.map((workload) => ({ variant, batch, is_outdated, ...workload })),
  );
  /** @type {(title: string, part: keyof Estimate) => import("../table.js").Column<(typeof rows)[0]>} */
  const number = (title, part) => ({
    title,
    kind: "number",
    value: (row) => row.speedup?.[part],
    cell: (row) => row.speedup && ratio({ value: row.speedup[part], error: 0 }),
  });
  return table(
    "Speedups",
    [
      { title: key[0] ?? "workload", cell: ({ name }) => (key.length > 0 ? name : "all") },
      { title: by, cell: ({ variant }) => variant },
      rows.some(({ is_outdated }) => is_outdated) && {
        title: "results from",
        cell: (row) => report.sourceOf(row) + (row.is_outdated ? " (older)" : ""),
      },
      number("speedup", "value"),
      rows.some((row) => row.speedup?.error) && number("stddev", "error"),
      rows.some(({ why_not }) => why_not) && { title: "left out", cell: ({ why_not }) => why_not },
    ],
    rows,
  );
}

/**
 * Returns a card with each variant's latest speedups over the baseline, as bars and as a table.
 * @param {Page["report"]} report
 * @param {Speedup} speedup
 */
export function speedupCard(report, speedup, maxBars = 72) {
  const { metric, by, baseline, key } = speedup;
  const title = `Speedup in ${metric} over ${by}=${baseline}`;
  const variants = latestVariants(speedup);
  if (variants.length === 0)
    return card(title, note("No variant but the baseline has results."), speedup.warnings.map(caution));
  const names = workloadsOf(variants);
  const shown = names.slice(0, Math.floor(maxBars / variants.length));
  const hasMean = names.length > 1;
  const series = variants.map((variant) => {
    /** @type {(estimate: Estimate | undefined, caption: string) => import("../charts/bars.js").Bar} */
    const barOf = (estimate, caption) => ({
      ...estimate,
      caption: caption + (variant.is_outdated ? " (older)" : ""),
      tone: estimate && !variant.is_outdated ? undefined : "muted",
    });
    const bars = shown.map((name) => {
      const workload = variant.workloads.find((each) => each.name === name);
      return barOf(workload?.speedup, describeWorkload(workload));
    });
    const mean = barOf(variant.geomean, describeMean(variant, names.length));
    return {
      name: variant.variant,
      bars: hasMean ? [mean, ...bars] : bars,
      fill: colourOf(speedup, variant.variant),
      isHatched: variant.is_outdated,
    };
  });
  const labels = shown.map((name) => (key.length > 0 ? `${key[0]}=${name}` : "all"));
  const isRerun = variants.some((variant) => variant.is_baseline_variant);
  return card(
    title,
    groupedBars({
      title: variants.length === 1 ? `speedup of ${variants[0].variant}` : "speedup",
      unit: "×",
      rows: hasMean ? ["geometric mean", ...labels] : labels,
      series,
      rules: [{ x: 1, label: isRerun ? `the oldest ${baseline}` : baseline }],
    }),
    speedup.warnings.map(caution),
    note(
      "Higher is faster. Whiskers are one standard deviation.",
      key.length > 1 && ` Each ${key[0]} is the geometric mean over ${key.slice(1).join(" and ")}.`,
    ),
    report.overview.speedup_note && note(asSentence(report.overview.speedup_note)),
    truncationNote(shown.length, names.length, "workloads. The table has them all."),
    h("details", {}, h("summary", {}, "As a table"), speedupTable(report, speedup)),
  );
}

/**
 * Returns the Speedups view, which compares the values of one parameter with its baseline value.
 * @param {Page} page
 */
export function speedupsView({ report, route }) {
  const { speedups } = report.overview;
  const names = speedups.map(({ by }) => by);
  const speedup = speedups[names.indexOf(route.oneOf("by", names))];
  return [
    names.length > 1 && toolbar(select(route, "By", "by", names, speedup.by)),
    speedupCard(report, speedup),
    speedupHistoryCard(report, speedup),
  ];
}

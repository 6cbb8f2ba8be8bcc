import { closestName, fieldsOf } from "./fields.js";
import { termsOf } from "./terms.js";
import { testOf } from "./tests.js";

/** @typedef {import("./terms.js").Term & import("./tests.js").Test & {matches?: (trial: Trial) => boolean}} Condition */

/**
 * Returns the text in which a word is looked for.
 * @param {Page["report"]} report
 * @param {Trial} trial
 */
function searchedText(report, trial) {
  const { key, status, scenario, host, accelerator_model, evidence, params } = trial;
  const source = report.overview.sources.length > 1 ? report.sourceOf(trial) : "";
  return [key, status, scenario, host, accelerator_model, source, evidence, ...Object.values(params)]
    .join("\n")
    .toLowerCase();
}

/** The text of a search box, with what it means for one report. A trial must satisfy every term. */
class Filter {
  /**
   * @param {Page["report"]} report
   * @param {string} text
   */
  constructor(report, text) {
    this.report = report;
    this.text = text;
    this.fields = text ? fieldsOf(report) : new Map();
    /** @type {Condition[]} */
    this.conditions = termsOf(text, this.fields, report.trials).map((term, index, all) => ({
      ...term,
      ...(term.operator ? this.#test(term) : this.#search(term, all[index - 1])),
    }));
    /** What is not understood. A filter that has a problem matches no trial. */
    this.problems = this.conditions.flatMap(({ problem }) => problem ?? []);
  }

  /**
   * @param {import("./terms.js").Term} term
   * @param {import("./terms.js").Term | undefined} previous
   */
  #search({ text, word }, previous) {
    if (/^(or|\|\||&&)$/i.test(text) && previous?.operator)
      return { problem: `'${text}' is not understood. A trial must satisfy every term.` };
    if (/^["']/.test(text) && text === word) return { problem: `The quote in ${text} is not closed.` };
    const wanted = word.toLowerCase();
    return { matches: (/** @type {Trial} */ trial) => searchedText(this.report, trial).includes(wanted) };
  }

  /** @param {import("./terms.js").Term} term */
  #test(term) {
    const { name, text } = term;
    if (!name) return { problem: `'${text}' needs a name before it. To look for that text, quote it.` };
    const field = this.fields.get(name);
    if (!field) {
      const closest = closestName(name, [...this.fields.keys()]);
      const advice = closest ? `Did you mean '${closest}'?` : "To look for that text, quote it.";
      return { problem: `'${name}' is not a parameter, a metric or a field. ${advice}` };
    }
    const test = testOf(this.report, field, term);
    return { ...test, matches: (/** @type {Trial} */ trial) => !!test.passes?.(field.of(trial)) };
  }

  /** @param {Trial[]} trials */
  select(trials) {
    return trials.filter((trial) => this.conditions.every(({ matches }) => matches?.(trial)));
  }
}

/** @type {Filter | undefined} */
let latest;

/**
 * Returns the filter that the address holds.
 * @param {Page} page
 */
export function filterOf({ report, route }) {
  const text = route.get("filter");
  if (latest?.report !== report || latest.text !== text) latest = new Filter(report, text);
  return latest;
}

import { formatParameter, namesOfTimes } from "./format.js";
import { asNumber, distinct } from "./lists.js";
import { shortenedApart } from "./shorten.js";
import { countByStatus } from "./status.js";
import { ValueOrder } from "./value_order.js";

/**
 * An axis is something in which trials differ, such as a parameter, the scenario or the source. `of` returns
 * a trial's value on the axis.
 * @typedef {{name: string, of: (trial: Trial) => string | undefined}} Axis
 */

// A report with no more axes than this keeps even the redundant ones.
const FEW_AXES = 4;
const MAX_VALUE_LENGTH = 38;

/** @param {Trial} trial */
const scenarioOf = ({ scenario }) => scenario;

/**
 * Returns a name for each source, without the folders that all share. The dated entries of a history get
 * their date too, or only their date if all come from one file. Addresses hold these names.
 * @param {Batch[]} sources
 */
function shortSourceNames(sources) {
  const paths = distinct(sources.map(({ name }) => name)).map((name) => name.split("/"));
  const shared = paths[0]?.findIndex((part, depth) =>
    paths.some((path) => path[depth] !== part || depth === path.length - 1),
  );
  const dates = namesOfTimes(sources.map(({ time, is_dated }) => (is_dated && time) || 0));
  return sources.map(({ name, time, is_dated }, index) => {
    const shortName = name.split("/").slice(shared).join("/");
    return !is_dated || !time ? shortName : paths.length > 1 ? `${shortName}, ${dates[index]}` : dates[index];
  });
}

/** One combination of parameters, with the trials that are its repeats. */
export class Cell {
  /**
   * @param {Trial[]} trials
   * @param {Dictionary<Statistic>} statistics
   */
  constructor(trials, statistics) {
    this.trials = trials;
    this.statistics = statistics;
    /** The trial whose parameters stand for the cell. It is one that has run, if any has. */
    this.example = trials.find(({ attempts }) => attempts > 0) ?? trials[0];
  }

  /**
   * Returns the metric's mean over the cell, or undefined if it has no value. The overview has statistics
   * only for two or more values, so a single value is taken from its trial.
   * @param {Metric} metric
   * @returns {Statistic | undefined}
   */
  statistic({ name }) {
    if (Object.hasOwn(this.statistics, name)) return this.statistics[name];
    const values = this.trials.map((trial) => trial.status === "ok" && trial.metrics[name]);
    const mean = values.find((value) => typeof value === "number");
    return mean === undefined ? undefined : { n: 1, mean, margin: 0 };
  }

  /** Returns true if some of the trials break a constraint. */
  breaksConstraint() {
    return this.trials.some(({ feasible }) => feasible === false);
  }

  /** Returns how many of the trials have each status other than ok. */
  notOkCounts() {
    return countByStatus(this.trials.map(({ status }) => status).filter((status) => status !== "ok"));
  }
}

/**
 * The overview, together with what several views derive from it: the cells, the ranking and the axes. Each
 * new overview gets a new Report.
 */
export class Report {
  /** @type {Map<string, ValueOrder>} */
  #orders = new Map();
  /** @type {Map<string, Map<string | undefined, string>>} */
  #shortValues = new Map();

  /** @param {Overview} overview */
  constructor(overview) {
    for (const { params, metrics } of overview.trials) {
      // A parameter may be called "constructor".
      Object.setPrototypeOf(params, null);
      Object.setPrototypeOf(metrics, null);
    }
    this.overview = overview;
    this.trials = overview.trials;
    /** All trials, best first. */
    this.ranked = overview.ranking.map((row) => overview.trials[row]);
    /** The cells that have a value for the objective, best first. */
    this.rankedCells = overview.standings.map(({ rows, ...statistic }) => ({
      trials: rows.map((row) => overview.trials[row]),
      statistic,
    }));
    /** The trials that count towards a cell's rank, best first. */
    this.eligibleTrials = new Set(this.rankedCells.flatMap(({ trials }) => trials));
    this.byKey = new Map(overview.trials.map((trial) => [trial.key, trial]));
    this.cells = overview.cells.map(
      ({ rows, statistics }) =>
        new Cell(
          rows.map((row) => overview.trials[row]),
          statistics,
        ),
    );
    this.objective = overview.metrics.find(({ name }) => name === overview.aim);
    /** The objective, and then any further ones. */
    this.objectives = [overview.aim, ...overview.other_aims].flatMap(
      (aim) => overview.metrics.find(({ name }) => name === aim) ?? [],
    );
    /** The cells of the Pareto front. There are none with one objective. */
    this.front = this.rankedCells.filter(({ statistic }) => statistic.is_on_front);
    this.numericMetrics = overview.metrics.filter(({ name }) =>
      overview.trials.some(({ metrics }) => typeof metrics[name] === "number"),
    );
    this.runs = overview.sources.flatMap(({ run }) => run ?? []);
    /** For each member of a population, the last of its attempts that took another member's checkpoint. */
    this.lastClonings = new Map(
      overview.spans
        .filter(({ leg }) => leg?.donor)
        .map(({ row, attempt }) => [overview.trials[row], attempt]),
    );
    this.sourceNames = shortSourceNames(overview.sources);
    /** Every axis on which the cells differ. */
    this.allAxes = this.#findAxes();
    /** The axes that label a cell. In a wide matrix, those that follow from the others are left out. */
    this.axes = overview.is_tuning ? this.allAxes : this.#withoutRedundant(this.allAxes);
  }

  /**
   * Returns how many different combinations of values the cells have on these axes.
   * @param {Axis[]} axes
   */
  countDistinct(axes) {
    return new Set(this.cells.map(({ example }) => keyOf(example, axes))).size;
  }

  /**
   * Drops axes that follow from the others, as a computed parameter does, while there are more than FEW_AXES.
   * The scenario stays, since it is the name that the user gave.
   * @param {Axis[]} all
   */
  #withoutRedundant(all) {
    return all.reduceRight((axes, axis) => {
      if (axis.of === scenarioOf) return axes;
      const rest = axes.filter((other) => other !== axis);
      return axes.length > FEW_AXES && this.countDistinct(rest) === this.countDistinct(axes) ? rest : axes;
    }, all);
  }

  #findAxes() {
    const examples = this.cells.map(({ example }) => example);
    const names = distinct(examples.flatMap(({ params }) => Object.keys(params)));
    /** @type {(name: string) => string} */
    const unusedName = (name) => (names.includes(name) ? `(${name})` : name);
    /** @type {Axis[]} */
    const candidates = [
      { name: unusedName("scenario"), of: scenarioOf },
      ...names.map((name) => ({ name, of: (/** @type {Trial} */ trial) => trial.params[name] })),
    ];
    const axes = candidates.filter((axis) =>
      examples.some((trial) => axis.of(trial) !== axis.of(examples[0])),
    );

    // These become axes only if they separate cells that would otherwise look the same. The shards of one
    // run, for example, have different sources but need no axis for that.
    /** @type {Axis[]} */
    const extraAxes = [
      { name: unusedName("source"), of: (trial) => this.sourceOf(trial) },
      { name: unusedName("accelerator_model"), of: (trial) => trial.accelerator_model },
    ];
    for (const axis of extraAxes) {
      const count = this.countDistinct(axes);
      if (count < examples.length && this.countDistinct([...axes, axis]) > count) axes.push(axis);
    }
    return axes;
  }

  /** @param {string} id a trial's key, or the start of it */
  trialNamed(id) {
    return this.byKey.get(id) ?? this.trials.find(({ key }) => id && key.startsWith(id));
  }

  /** @param {{batch: number}} trial */
  sourceOf({ batch }) {
    return this.sourceNames[batch];
  }

  /**
   * @param {string} name
   * @returns {Metric}
   */
  metric(name) {
    return this.overview.metrics.find((metric) => metric.name === name) ?? { name, unit: "" };
  }

  /**
   * Returns the trial's values on the axes, such as "model=bert batch=8".
   * @param {Trial} trial
   */
  label(trial, axes = this.axes) {
    return settingsOf(trial, axes)
      .map(({ name, text }) => `${name}=${text}`)
      .join(" ");
  }

  /**
   * Returns the trial's short id and its label, such as "9f2c41d0 model=bert batch=8". A member of a
   * population has only its id, since its parameters change.
   * @param {Trial} trial
   */
  title(trial) {
    return trial.is_member ? shortId(trial) : `${shortId(trial)} ${this.label(trial)}`;
  }

  /**
   * Returns the trial's value for the objective, or NaN if it has none.
   * @param {Trial} trial
   */
  scoreOf(trial) {
    return asNumber(
      this.objective && (trial.metrics[this.objective.name] ?? trial.params[this.objective.name]),
    );
  }

  /** @param {Axis} axis */
  orderOf(axis) {
    let order = this.#orders.get(axis.name);
    if (!order) {
      const { domains, text_params } = this.overview;
      // A search draws its choices in any order.
      const choices = domains.find(({ name }) => name === axis.name)?.choices ?? [];
      const present = new Set(this.trials.map(axis.of));
      const values = distinct([...choices.filter((choice) => present.has(choice)), ...present]);
      order = new ValueOrder(axis.name, values, text_params.includes(axis.name));
      this.#orders.set(axis.name, order);
    }
    return order;
  }

  /**
   * Returns the values that the cells have on an axis, in order.
   * @param {Axis} axis
   */
  valuesOf(axis, cells = this.cells) {
    const present = new Set(cells.map(({ example }) => axis.of(example)));
    return this.orderOf(axis).values.filter((value) => present.has(value));
  }

  /**
   * Returns a text for each value of an axis that is short enough for a table, and differs from the others.
   * @param {Axis} axis
   */
  shortValuesOf(axis) {
    let byValue = this.#shortValues.get(axis.name);
    if (!byValue) {
      const { values } = this.orderOf(axis);
      const texts = shortenedApart(values.map(formatParameter), MAX_VALUE_LENGTH);
      byValue = new Map(values.map((value, index) => [value, texts[index]]));
      this.#shortValues.set(axis.name, byValue);
    }
    return byValue;
  }
}

/**
 * Returns a string that is equal for trials with the same values on the axes.
 * @param {Trial} trial
 * @param {Axis[]} axes
 */
export const keyOf = (trial, axes) => JSON.stringify(axes.map((axis) => axis.of(trial)));

/**
 * Returns the name and the text of each axis on which the trial has a value, even if that is null.
 * @param {Trial} trial
 * @param {Axis[]} axes
 */
export const settingsOf = (trial, axes) =>
  axes.flatMap(({ name, of }) => {
    if (of(trial) !== undefined) return { name, text: formatParameter(of(trial)) };
    return trial.null_params?.includes(name) ? { name, text: "null" } : [];
  });

/** @param {{key: string}} trial */
export const shortId = ({ key }) => key.slice(0, 8);

// What src/report/page_*.cpp write. Times are in seconds, and a number that is not finite is a string.

type Dictionary<T> = Record<string, T | undefined>;

interface Overview {
  title: string;
  version: string;
  time: number;
  is_tuning: boolean;
  aim?: string;
  metrics: Metric[];
  trials: Trial[];
  cells: { rows: number[]; statistics: Dictionary<Statistic> }[];
  /** The cells that have a value for the aim, best first, each with its repeats, best first. */
  standings: ({ rows: number[] } & Statistic)[];
  doubts_about_winner: string[];
  /** Positions in `trials`, best first. */
  ranking: number[];
  speedups: Speedup[];
  comparison?: Comparison;
  sources: Batch[];
  spans: Span[];
  domains: Domain[];
  notes: string[];
}

interface Metric {
  name: string;
  unit: string;
  goal?: "min" | "max";
  is_incidental?: boolean;
}

interface Trial {
  key: string;
  batch: number;
  status: string;
  scenario?: string;
  repeat: number;
  attempts: number;
  evidence?: string;
  host?: string;
  accelerator_model?: string;
  exit_code?: number;
  signal?: number;
  params: Dictionary<string>;
  metrics: Dictionary<number | string>;
  has_curves?: boolean;
  has_usage?: boolean;
  /** The same for trials that ended badly in the same way. */
  likeness?: string;
}

interface Statistic {
  n: number;
  mean: number;
  /** Half of the 95% confidence interval. */
  margin: number;
}

interface Batch {
  name: string;
  time?: number;
  is_dated: boolean;
  run?: {
    standing: "active" | "orphaned" | "cut short" | "ended";
    undrawn: number;
    starts: number;
    host: string;
    commit: string;
    spec: string;
    overrides: string[];
  };
}

interface Span {
  row: number;
  attempt: number;
  status: string;
  place: string;
  start: number;
  duration: number;
  lost: number;
  evidence?: string;
  /** For a member of a population: the steps that it trained, and whose checkpoint it took. */
  leg?: { from: number; to: number; donor?: string };
}

interface Domain {
  name: string;
  scale: "linear" | "logarithmic" | "category";
  is_mutated?: boolean;
}

interface Estimate {
  value: number;
  error: number;
}

interface Speedup {
  metric: string;
  by: string;
  baseline: string;
  key: string[];
  warnings: string[];
  history: Variant[];
}

interface Variant {
  variant: string;
  source: string;
  time?: number;
  is_latest: boolean;
  is_baseline: boolean;
  geomean?: Estimate;
  workloads: { name: string; speedup?: Estimate; why_not: string }[];
}

interface Comparison {
  against: string;
  method: string;
  threshold: number;
  warnings: string[];
  differences: Difference[];
}

interface Difference {
  key: Dictionary<string>;
  metric: string;
  old: number | null;
  new: number | null;
  change: number | string | null;
  verdict: string;
  old_n: number;
  new_n: number;
  p_value: number | null;
  reason: string | null;
}

interface Details {
  command?: string;
  checkpoint?: string;
  history?: Attempt[];
  schedule?: { from_step: number; trial: string; params: Dictionary<string> }[];
  logs?: Log[];
  logs_left_out?: number;
  traces: Trace[];
  traces_left_out: number;
}

interface Attempt {
  attempt: number;
  status: string;
  started_at: string;
  duration_s: number;
  lost_s: number;
  start_step: number;
  end_step?: number;
  world_size: number;
  cloned_from?: string;
  superseded: boolean;
  exit_code?: number;
  signal?: number;
  evidence?: string;
  cause?: string;
  note?: string;
  warnings: string[];
  host?: string;
  job?: string;
  gpus: string[];
}

interface Log {
  attempt: number;
  rank: number;
  stream: string;
  bytes_left_out: number;
  text: string;
}

interface Trace {
  name: string;
  axis: "step" | "sample" | "seconds";
  /** How many there were before thinning. */
  samples: number;
  superseded_attempt?: number;
  device?: string;
  x: number[];
  y: (number | string)[];
}

// The page's own.

type Tag = import("preact").VNode<any>;
type Content = Tag | string | number | false | null | undefined | Content[];

interface Page {
  report: import("./report.js").Report;
  route: import("./route.js").Route;
  store: import("./store.js").Store;
}

/** Some of a trial's details are costly, and a view of many trials asks only for their curves. */
type Depth = "trial" | "curves";

interface Source {
  is_live: boolean;
  /** Null if nothing has changed. */
  overview(): Promise<Overview | null>;
  details(trials: Trial[], depth: Depth): Promise<(Details | null)[]>;
}

// The build puts Preact and Chart.js in scripts of their own, which define these globals.
declare const preact: typeof import("preact");
declare const Chart: typeof import("chart.js").Chart;
type AnyChart = import("chart.js").Chart;
/** Chart.js's own types cannot describe options that are put together from parts. */
type ChartPart = Record<string, any>;

import { h } from "./dom.js";
import { dateAndTime } from "./format.js";
import { linkTo } from "./route.js";
import { isDark, setDark } from "./theme.js";
import { comparisonView } from "./views/comparison.js";
import { curvesView, usageView } from "./views/curves.js";
import { historyView } from "./views/history.js";
import { matrixView } from "./views/matrix.js";
import { overviewView } from "./views/overview.js";
import { pairView } from "./views/pair.js";
import { parallelView } from "./views/parallel.js";
import { searchView } from "./views/search.js";
import { servicesView } from "./views/services.js";
import { speedupsView } from "./views/speedups.js";
import { timelineView } from "./views/timeline.js";
import { trialView } from "./views/trial.js";
import { trialsView } from "./views/trials.js";

/**
 * These views have no tab of their own, and belong to Trials.
 * @type {Map<string, (page: Page) => Content>}
 */
const VIEWS_OF_TRIALS = new Map(Object.entries({ trial: trialView, pair: pairView }));

/**
 * Returns a tab for each view that has something to show for this report.
 * @param {Page["report"]} report
 */
function tabsOf({ overview, trials, axes, objective }) {
  const tabs = [
    { name: "Overview", view: overviewView, isShown: true },
    { name: "Trials", view: trialsView, isShown: true },
    { name: "Matrix", view: matrixView, isShown: !overview.is_tuning && axes.length > 0 },
    { name: "Speedups", view: speedupsView, isShown: overview.speedups.length > 0 },
    { name: "Comparison", view: comparisonView, isShown: overview.comparison },
    { name: "History", view: historyView, isShown: overview.history },
    { name: "Search", view: searchView, isShown: overview.is_tuning && objective },
    { name: "Parallel", view: parallelView, isShown: axes.length > 1 && objective },
    { name: "Curves", view: curvesView, isShown: trials.some((trial) => trial.has_curves) },
    { name: "Resources", view: usageView, isShown: trials.some((trial) => trial.has_usage) },
    { name: "Services", view: servicesView, isShown: overview.services.length > 0 },
    { name: "Timeline", view: timelineView, isShown: overview.spans.length > 0 },
  ];
  return tabs.filter(({ isShown }) => isShown).map((tab) => ({ ...tab, id: tab.name.toLowerCase() }));
}

/**
 * Returns the whole page: the header with its tabs, the current view and the footer.
 * @param {Page} page
 * @param {string} errorMessage why the data is not up to date, if it is not
 */
export function pageLayout(page, errorMessage) {
  const { report, route, detailsCache } = page;
  const tabs = tabsOf(report);
  const ofTrials = VIEWS_OF_TRIALS.get(route.view);
  const tab = tabs.find(({ id }) => id === (ofTrials ? "trials" : route.view)) ?? tabs[0];
  const switchTheme = () => {
    setDark(!isDark());
    route.onChange();
  };
  const freshness =
    detailsCache.source.is_live && !errorMessage
      ? h("span.status.busy", {}, h("span.sign", { "aria-hidden": true }, "●"), "live")
      : h("span.note", {}, `As of ${dateAndTime(report.overview.time)}`);
  // A new key gives each view new elements, so that nothing is carried over from the previous view.
  const viewId =
    route.view === "trial" ? `trial-${route.get("id")}` : `view-${ofTrials ? route.view : tab.id}`;
  const links = tabs.map(({ id, name }) =>
    h("a", { key: id, href: linkTo(id), "aria-current": id === tab.id ? "page" : undefined }, name),
  );
  return [
    h(
      "header",
      {},
      h(
        "div.masthead",
        {},
        h("h1", {}, report.overview.title),
        freshness,
        h("button", { type: "button", onclick: switchTheme }, isDark() ? "Light theme" : "Dark theme"),
      ),
      h("nav", { "aria-label": "Views" }, links),
    ),
    h("p.error", { role: "alert" }, errorMessage && `Not up to date. ${errorMessage}`),
    h("main", { key: viewId, id: viewId, tabindex: -1 }, (ofTrials ?? tab.view)(page)),
    h("footer.note", {}, `Onward ${report.overview.version}`),
  ];
}

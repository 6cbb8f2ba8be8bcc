import { h } from "./dom.js";
import { dateAndTime } from "./format.js";
import { linkTo } from "./route.js";
import { isDark, setDark } from "./theme.js";
import { comparisonView } from "./views/comparison.js";
import { curvesView, usageView } from "./views/curves.js";
import { matrixView } from "./views/matrix.js";
import { overviewView } from "./views/overview.js";
import { searchView } from "./views/search.js";
import { speedupsView } from "./views/speedups.js";
import { timelineView } from "./views/timeline.js";
import { trialView } from "./views/trial.js";
import { trialsView } from "./views/trials.js";

/**
 * The views that suit the run.
 * @param {Page["report"]} report
 */
function tabsOf({ overview, trials, axes, aim }) {
  const tabs = [
    { name: "Overview", view: overviewView, suits: true },
    { name: "Trials", view: trialsView, suits: true },
    { name: "Matrix", view: matrixView, suits: !overview.is_tuning && axes.length > 0 },
    { name: "Speedups", view: speedupsView, suits: overview.speedups.length > 0 },
    { name: "Comparison", view: comparisonView, suits: overview.comparison },
    { name: "Search", view: searchView, suits: overview.is_tuning && aim },
    { name: "Curves", view: curvesView, suits: trials.some((trial) => trial.has_curves) },
    { name: "Resources", view: usageView, suits: trials.some((trial) => trial.has_usage) },
    { name: "Timeline", view: timelineView, suits: overview.spans.length > 0 },
  ];
  return tabs.filter(({ suits }) => suits).map((tab) => ({ ...tab, id: tab.name.toLowerCase() }));
}

/**
 * @param {Page} page
 * @param {string} trouble why the data is not up to date, if it is not
 */
export function frame(page, trouble) {
  const { report, route, store } = page;
  const tabs = tabsOf(report);
  const isTrial = route.view === "trial";
  const tab = tabs.find(({ id }) => id === (isTrial ? "trials" : route.view)) ?? tabs[0];
  const switchTheme = () => {
    setDark(!isDark());
    route.onChange();
  };
  const freshness =
    store.source.is_live && !trouble
      ? h("span.status.busy", {}, h("span.sign", { "aria-hidden": true }, "●"), "live")
      : h("span.note", {}, `As of ${dateAndTime(report.overview.time)}`);
  // A new key gives each view new elements, so that nothing is carried over from the previous view.
  const viewId = isTrial ? `trial-${route.get("id")}` : `view-${tab.id}`;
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
    h("p.trouble", { role: "alert" }, trouble && `Not up to date. ${trouble}`),
    h("main", { key: viewId, id: viewId, tabindex: -1 }, isTrial ? trialView(page) : tab.view(page)),
    h("footer.note", {}, `Onward ${report.overview.version}`),
  ];
}

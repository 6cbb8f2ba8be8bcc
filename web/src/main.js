// Starts the page: loads the data, draws it, and draws again when the address, the theme or the data changes.
import { h, render } from "./dom.js";
import { pageLayout } from "./layout.js";
import { followAddress } from "./navigation.js";
import { Report } from "./report.js";
import { Route } from "./route.js";
import { openSource } from "./source.js";
import { DetailsCache } from "./details_cache.js";
import { followSystemTheme } from "./theme.js";

const root = /** @type {HTMLElement} */ (document.getElementById("page"));
const source = openSource();
const detailsCache = new DetailsCache(source, (error) => {
  errorMessage = error?.message ?? errorMessage;
  draw();
});
let route = new Route(draw);
/** @type {Report | undefined} */
let report;
let errorMessage = "";

function draw() {
  if (report) document.title = `${report.overview.title} · Onward`;
  render(
    root,
    report
      ? pageLayout({ report, route, detailsCache }, errorMessage)
      : h("p.note.opening", {}, errorMessage || "Opening…"),
  );
  root.setAttribute("aria-busy", String(!report || detailsCache.isLoading));
}

/** Fetches the overview and redraws if anything may have changed. Resolves once all details have loaded. */
async function update() {
  try {
    const overview = await source.overview();
    if (overview) report = new Report(overview);
    const isUnchanged =
      !overview && !errorMessage && !report?.trials.some(({ status }) => status === "running");
    if (isUnchanged) return;
    errorMessage = "";
    detailsCache.expireChanging();
  } catch (error) {
    errorMessage = error instanceof Error ? error.message : String(error);
  }
  draw();
  await detailsCache.whenLoaded();
}

/** Updates the page once or, if it comes from `onward serve`, for as long as it is open. */
async function poll() {
  const start = performance.now();
  try {
    if (!document.hidden || !report) await update();
  } finally {
    // The slower an update is, the longer the wait, so that a large run overloads neither browser nor server.
    if (source.is_live) setTimeout(poll, Math.max(1000, 2 * (performance.now() - start)));
  }
}

followAddress(() => {
  route = new Route(draw);
  draw();
});
followSystemTheme(draw);
draw();
poll();

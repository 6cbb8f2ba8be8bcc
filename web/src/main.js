import { h, render } from "./dom.js";
import { frame } from "./frame.js";
import { Report } from "./report.js";
import { Route } from "./route.js";
import { openSource } from "./source.js";
import { Store } from "./store.js";
import { followSystem } from "./theme.js";

const root = /** @type {HTMLElement} */ (document.getElementById("page"));
const source = openSource();
const store = new Store(source, (error) => {
  trouble = error?.message ?? trouble;
  draw();
});
let route = new Route(draw);
/** @type {Report | undefined} */
let report;
let trouble = "";

function draw() {
  if (report) document.title = `${report.overview.title} · Onward`;
  render(
    root,
    report ? frame({ report, route, store }, trouble) : h("p.note.opening", {}, trouble || "Opening…"),
  );
  root.setAttribute("aria-busy", String(!report || store.isLoading));
}

async function update() {
  try {
    const overview = await source.overview();
    if (overview) report = new Report(overview);
    const isAsItWas = !overview && !trouble && !report?.trials.some(({ status }) => status === "running");
    if (isAsItWas) return;
    trouble = "";
    store.tick();
  } catch (error) {
    trouble = error instanceof Error ? error.message : String(error);
  }
  draw();
  await store.settled();
}

async function follow() {
  const start = performance.now();
  try {
    if (!document.hidden || !report) await update();
  } finally {
    // A large run is asked for less often, which spares both ends.
    if (source.is_live) setTimeout(follow, Math.max(1000, 2 * (performance.now() - start)));
  }
}

addEventListener("hashchange", () => {
  const wasInNavigation = document.activeElement?.closest("nav");
  route = new Route(draw);
  draw();
  scrollTo(0, 0);
  if (!wasInNavigation) document.querySelector("main")?.focus({ preventScroll: true });
});
followSystem(draw);
draw();
follow();

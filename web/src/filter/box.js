import { h } from "../dom.js";
import { distinct } from "../lists.js";
import { filterOf } from "./filter.js";

/**
 * Returns the search box for a toolbar. Below it is what the filter does not understand, or how it has.
 * @param {Page} page
 */
export function filterBox(page) {
  const { report, route } = page;
  const { problems, conditions } = filterOf(page);
  const hints = distinct(conditions.flatMap(({ hint }) => hint ?? []));
  const axis = report.axes[0];
  const value = axis && axis.of(report.trials[0]);
  const example = value && value.length < 12 ? `${axis.name}=${value}` : "status=ok";
  return [
    h(
      "label.control.filter",
      {},
      h("span", {}, "Filter"),
      h("input", {
        type: "search",
        value: route.get("filter"),
        placeholder: `any word, ${example}, wall_s>2`,
        spellcheck: false,
        "aria-invalid": problems.length > 0,
        "aria-describedby": "filter-remarks",
        oninput: (/** @type {{target: HTMLInputElement}} */ { target }) =>
          route.set({ filter: target.value, page: "" }),
      }),
    ),
    h(
      "p.note",
      { id: "filter-remarks", class: problems.length > 0 && "problem", "aria-live": "polite" },
      (problems.length > 0 ? problems : hints).join(" "),
    ),
  ];
}

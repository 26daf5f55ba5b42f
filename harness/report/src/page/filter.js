// The buttons that choose several tables at once.
"use strict";

document.documentElement.classList.add("has-scripts");

const filter = document.getElementById("table_filter");
const boxes = [...(filter?.querySelectorAll("input") ?? [])];

/**
 * The ids of the tables that the reader has unchecked.
 * @returns {Set<string>}
 */
function hiddenTables() {
  return new Set(boxes.filter((box) => !box.checked).map((box) => box.value));
}

if (filter) {
  const showCount = () => {
    const shown = boxes.length - hiddenTables().size;
    filter.querySelector("summary span").textContent = `: ${shown} of ${boxes.length} shown`;
  };
  for (const button of filter.querySelectorAll("button")) {
    button.addEventListener("click", () => {
      const { choose } = button.dataset;
      for (const box of boxes) {
        box.checked = choose === "all" || (choose === "group" && button.parentElement.contains(box));
      }
      filter.dispatchEvent(new Event("change"));
    });
  }
  filter.addEventListener("change", showCount);
  showCount();
}

// The ranking and the list of exact values. Text from the data only ever becomes a text node.

/**
 * @typedef {[value?: number, low?: number, high?: number]} Figure
 * @typedef {[table: number, status: string, competes: boolean, figures: Figure[]]} Cell
 * @typedef {{workload: string, pattern: string, setting: string, cells: Cell[]}} Point
 * @typedef {object} Data
 * @property {number[]} steps The ratios at which a figure takes the next colour.
 * @property {{name: string, id: string}[]} tables
 * @property {{name: string, isWhole: boolean}[]} metrics In the order of a cell's figures.
 * @property {Point[]} points
 * @property {number[][]} contests For each choice of work, the indices of its points.
 */

const FIRST_ROWS = 15;
const MORE_ROWS = 100;
const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const SAMPLED = new Intl.NumberFormat("en", { maximumSignificantDigits: 4 });

/**
 * @param {string} tag
 * @param {object} properties
 * @param {...(Node | string)} children
 * @returns {HTMLElement}
 */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** @param {number[]} values */
function geometricMean(values) {
  return Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);
}

/**
 * The chosen tables that completed `point`, each with its figure over the least of theirs.
 * @param {Data} data
 * @param {Point} point
 * @param {number} metric
 * @param {Set<string>} hidden
 * @returns {Map<number, number>}
 */
function overBest(data, point, metric, hidden) {
  const figures = point.cells
    .filter(([table, , competes]) => competes && !hidden.has(data.tables[table].id))
    .map(([table, , , figures]) => [table, figures[metric]?.[0]])
    .filter(([, value]) => value > 0);
  const least = Math.min(...figures.map(([, value]) => value));
  return new Map(figures.map(([table, value]) => [table, value / least]));
}

/**
 * @param {Data} data
 * @param {HTMLElement} view
 */
function drawRanking(data, view) {
  const [work, measure] = view.querySelectorAll("select");
  const metric = data.metrics.findIndex(({ name }) => name === measure.value);
  const hidden = hiddenTables();
  const points = data.contests[work.selectedIndex]
    .map((index) => data.points[index])
    .map((point) => ({ pattern: point.pattern, ratios: overBest(data, point, metric, hidden) }))
    .filter(({ ratios }) => ratios.size > 0);
  const patterns = [...new Set(points.map(({ pattern }) => pattern))];
  const columns = patterns.length > 1 ? patterns : [];

  const score = (table, among) => {
    const ratios = among.flatMap(({ ratios }) => ratios.get(table) ?? []);
    return { completed: ratios.length, isPartial: ratios.length < among.length, mean: geometricMean(ratios) };
  };
  const shown = ({ completed, isPartial, mean }) =>
    completed === 0 ? "–" : `${mean.toFixed(mean < 10 ? 2 : 0)}×${isPartial ? "†" : ""}`;
  const tile = (score) => {
    const grade = data.steps.filter((step) => step < score.mean).length;
    return element("td", { className: score.completed ? `grade${grade}` : "blank" }, shown(score));
  };

  const entries = data.tables
    .map(({ name }, table) => ({ name, table, ...score(table, points) }))
    .filter(({ completed }) => completed > 0)
    .sort((a, b) => b.completed - a.completed || a.mean - b.mean);
  const worst = Math.max(...entries.map(({ mean }) => mean));
  const rows = entries.map((entry) => {
    const bar = element("span", { className: entry.isPartial ? "bar partial" : "bar" });
    bar.style.setProperty("--share", entry.mean / worst);
    const byPattern = columns.map((name) => score(entry.table, points.filter(({ pattern }) => pattern === name)));
    return element("tr", {},
      element("th", { scope: "row" }, entry.name),
      element("td", {}, bar, shown(entry)),
      element("td", {}, `${entry.completed} of ${points.length}`),
      ...byPattern.map(tile));
  });
  const header = ["table", "overall", "points", ...columns].map((name) => element("th", { scope: "col" }, name));
  view.querySelector("table").replaceChildren(
    rows.length > 0
      ? element("thead", {}, element("tr", {}, ...header))
      : element("caption", {}, "None of the chosen tables has a figure for this."),
    element("tbody", {}, ...rows));
}

/**
 * The columns of the list of cells. `key` gives what a row sorts by, or undefined where it has nothing.
 * @param {Data} data
 * @returns {{name: string, key: (row: object) => string | number | undefined, show: (row: object) => string}[]}
 */
function cellColumns(data) {
  const words = (name) => ({ name, key: (row) => row[name], show: (row) => row[name] });
  const figures = data.metrics.map(({ name, isWhole }, metric) => ({
    name,
    key: (row) => row.figures[metric][0],
    show: (row) => {
      const [value, low, high] = row.figures[metric].map((isWhole ? WHOLE : SAMPLED).format);
      return low === undefined ? (value ?? "") : `${value} (${low} to ${high})`;
    },
  }));
  const ratio = { name: "over fastest", key: (row) => row.ratio, show: (row) => row.ratio?.toFixed(2).concat("×") ?? "" };
  // The time and the memory come before the rest, since a narrow screen shows only the first columns.
  const isMain = ({ name }) => name === "ns_per_op" || name === "bytes";
  const others = figures.filter((column) => !isMain(column));
  return [words("table"), words("point"), ...figures.filter(isMain), ratio, words("status"), ...others];
}

/**
 * Sets up the list of cells.
 * @param {Data} data
 * @param {HTMLElement} view
 * @returns {() => void} Draws it again.
 */
function cellList(data, view) {
  const [search, table, more] = ["input", "table", ".more"].map((part) => view.querySelector(part));
  const time = data.metrics.findIndex(({ name }) => name === "ns_per_op");
  const columns = cellColumns(data);
  const collator = new Intl.Collator("en", { numeric: true });
  let sorted = { column: undefined, direction: 1 };
  let limit = FIRST_ROWS;

  const matchingRows = () => {
    const hidden = hiddenTables();
    const words = search.value.toLowerCase().split(/\s+/);
    // An axis with its value must match whole, so that ids=1 does not find ids=100.
    const wanted = words.map((word) => (/=./.test(word) ? `${word} ` : word));
    const startsAWord = (text, word) => text.includes(` ${word}`) || text.includes(`=${word}`);
    return data.points.flatMap((point) => {
      const ratios = overBest(data, point, time, hidden);
      const place = `${point.workload} on ${point.pattern} ${point.setting}`;
      return point.cells.flatMap(([index, status, , figures]) => {
        const { name, id } = data.tables[index];
        const text = ` ${name} ${place} ${status} `.toLowerCase();
        if (hidden.has(id) || !wanted.every((word) => startsAWord(text, word))) return [];
        return { table: name, point: place, status, figures, ratio: ratios.get(index) };
      });
    });
  };
  const byColumn = (one, other) => {
    const [a, b] = [one, other].map(sorted.column.key);
    if (a === undefined || b === undefined) return (a === undefined) - (b === undefined);
    return sorted.direction * (typeof a === "number" ? a - b : collator.compare(a, b));
  };

  const headings = columns.map((column) => {
    const onclick = () => {
      sorted = { column, direction: sorted.column === column ? -sorted.direction : 1 };
      draw();
    };
    return element("th", { scope: "col" }, element("button", { type: "button", onclick }, column.name));
  });
  const body = element("tbody", {});
  table.append(element("thead", {}, element("tr", {}, ...headings)), body);

  function draw() {
    const rows = matchingRows();
    if (sorted.column) rows.sort(byColumn);
    const shown = rows.slice(0, limit);
    const isEmpty = columns.map((column) => rows.every((row) => column.key(row) === undefined));
    headings.forEach((heading, at) => {
      const order = sorted.direction > 0 ? "ascending" : "descending";
      heading.ariaSort = columns[at] === sorted.column ? order : null;
      heading.hidden = isEmpty[at];
    });
    const used = columns.filter((_, at) => !isEmpty[at]);
    const line = (row) => element("tr", {}, ...used.map((column) => element("td", {}, column.show(row))));
    body.replaceChildren(...shown.map(line));
    view.querySelector("output").textContent = `${WHOLE.format(shown.length)} of ${WHOLE.format(rows.length)} cells`;
    more.hidden = shown.length === rows.length;
  }

  search.addEventListener("input", () => {
    limit = FIRST_ROWS;
    draw();
  });
  more.addEventListener("click", () => {
    limit += MORE_ROWS;
    draw();
  });
  return draw;
}

for (const explorer of document.querySelectorAll(".explorer")) {
  /** @type {Data} */
  const data = JSON.parse(explorer.querySelector("script").textContent);
  const ranking = explorer.querySelector(".ranking");
  const rank = () => ranking && drawRanking(data, ranking);
  const list = cellList(data, explorer.querySelector(".cells"));
  ranking?.addEventListener("change", rank);
  for (const draw of [rank, list]) {
    filter?.addEventListener("change", draw);
    draw();
  }
}

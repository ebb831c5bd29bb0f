// Renders one row of the explorer, and its details when it is open.

// Fills the `data-slot` and `data-if` elements of sections/audit/explorer.html.j2.
function fillSlots(root, values) {
  for (const element of root.querySelectorAll("[data-slot]")) {
    if (element.dataset.slot in values) element.textContent = values[element.dataset.slot];
  }
  for (const element of root.querySelectorAll("[data-if]")) {
    if (element.dataset.if in values) element.hidden = !values[element.dataset.if];
  }
}

function describeRow(table, columns, row) {
  const texts = Object.fromEntries(Object.entries(columns).map(([key, one]) => [key, one.getText(row)]));
  const get = (name) => table.get(name, row);
  const anchor = table.anchors[get("item")];
  return {
    ...texts,
    ...table.outcomes[get("outcome")],
    item: table.item,
    verdict: get("verdict"),
    reason: get("reason"),
    claim: get("claim")?.replaceAll("-", "−"),
    level: formatExactPercent(table.level),
    anchor: document.getElementById(anchor) && anchor,
    isAssessed: get("outcome") !== "not_assessed",
    hasEstimates: texts.data && texts.posterior,
    isFallback: get("prior_source") === "fallback",
    isFitted: get("prior_source") === "fitted",
    hasConflict: get("conflict"),
    isBorderline: get("borderline"),
    isFragile: get("robust_to_alternatives") === false,
    isUnselected: table.hasSelection && !get("selected"),
  };
}

function renderDetails(template, table, columns, row) {
  const values = describeRow(table, columns, row);
  const details = createElement("div", { className: "row-details" }, template.content.cloneNode(true));
  fillSlots(details, values);
  details.querySelector("[data-if=anchor]").href = `#${values.anchor}`;
  const figure = details.querySelector(".row-figure");
  const views = {};
  for (const view of Object.keys(CENTRE_COLUMNS)) {
    const text = values[table.isContinuous ? view : `${view}Probability`];
    if (text) views[view] = `${figure.dataset[view]}: ${text}`;
  }
  if (values.isAssessed) drawRowFigure(figure, table, row, views);
  return details;
}

function renderNameCell(table, row, name, isOpen) {
  const [item, outcome] = [table.get("item", row), table.get("outcome", row)];
  const mark = createElement("span", { className: `mark ${outcome}`, ariaHidden: "true" });
  mark.textContent = table.outcomes[outcome].mark;
  const button = createElement("button", { type: "button", ariaExpanded: String(isOpen) }, name);
  const cell = createElement("th", { scope: "row" }, mark, button);
  if (name !== item) cell.append(" ", createElement("span", { className: "id" }, item));
  return cell;
}

// `headings` are the visible th elements, whose `data-column` names one of `columns`.
function renderRow(table, columns, headings, row, isOpen) {
  const cells = headings.map((heading) => {
    const column = columns[heading.dataset.column];
    if (column === columns.name) return renderNameCell(table, row, column.getText(row), isOpen);
    const cell = createElement("td", { className: heading.className }, column.getText(row));
    Object.assign(cell.dataset, { column: heading.dataset.column, label: heading.textContent.trim() });
    return cell;
  });
  const element = createElement("tr", { className: isOpen ? "row open" : "row" }, ...cells);
  element.dataset.item = table.get("item", row);
  return element;
}

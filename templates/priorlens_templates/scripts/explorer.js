// The explorer's state. The URL's fragment holds all of it, and the controls are set from it, so
// a link, a reload and the Back button all give a view whose controls and rows agree.

const PAGE_SIZE = 12;
const FRAGMENT = /^#rows-(\d+)(?:\?(.*))?$/;

class Explorer {
  constructor(form, descriptions) {
    this.form = form;
    this.descriptions = descriptions;
    this.tables = new Map();
    this.exponents = form.dataset.exponents.split(",");
    this.flagOptions = [...form.elements.filter.options];
    this.headings = [...form.querySelectorAll("thead th")];
    this.state = this.createState(form.elements.table.value);
    this.connectEvents();
  }

  getTable(tableNumber) {
    if (!this.tables.has(tableNumber)) {
      this.tables.set(tableNumber, loadTable(this.descriptions[tableNumber]));
    }
    return this.tables.get(tableNumber);
  }

  createState(tableNumber, parameters = new URLSearchParams()) {
    const weight = this.exponents.findIndex((one) => +one === +(parameters.get("exponent") ?? 1));
    return {
      tableNumber,
      query: parameters.get("search") ?? "",
      outcomes: parameters.get("outcome")?.split(",") ?? [],
      flag: Object.hasOwn(FLAGS, parameters.get("flag")) ? parameters.get("flag") : "",
      all: parameters.has("all"),
      sort: parameters.get("sort") ?? "",
      weight: weight < 0 ? this.exponents.length - 1 : weight,
      page: parseInt(parameters.get("page") ?? 1) - 1 || 0,
      item: parameters.get("row"),
    };
  }

  formatFragment({ tableNumber, query, outcomes, flag, all, sort, weight, page, item }) {
    const exponent = weight < this.exponents.length - 1 && String(+this.exponents[weight]);
    const values = { search: query, outcome: outcomes.join(), flag, all: all && 1, sort, exponent };
    Object.assign(values, { page: page && page + 1, row: item });
    const parameters = new URLSearchParams(Object.entries(values).filter(([, value]) => value));
    return `#rows-${tableNumber}?${parameters}`.replaceAll("%2C", ",").replace(/\?$/, "");
  }

  // Any other fragment, such as a section's, leaves the state as it is.
  async readFragment() {
    const [, tableNumber, query] = FRAGMENT.exec(location.hash) ?? [];
    const isOurs = Object.hasOwn(this.descriptions, tableNumber);
    if (isOurs) this.state = this.createState(tableNumber, new URLSearchParams(query));
    await this.render();
    if (isOurs || location.hash === "#rows") {
      this.form.scrollIntoView();
      this.form.querySelector("tr.details")?.scrollIntoView({ block: "nearest" });
    }
  }

  async update(changes) {
    Object.assign(this.state, { page: 0, item: null }, changes);
    clearTimeout(this.historyTimer); // browsers limit the rate of history updates
    this.historyTimer = setTimeout(() => this.writeFragment(), 150);
    await this.render();
  }

  writeFragment() {
    if (this.historyTimer) history.replaceState(null, "", this.formatFragment(this.state));
    clearTimeout(this.historyTimer);
    this.historyTimer = null;
  }

  // Goes to the first table with an exact match for `query`, and opens that row.
  async find(query) {
    let state = { ...this.createState(this.state.tableNumber), query };
    for (const tableNumber of Object.keys(this.descriptions)) {
      const table = await this.getTable(tableNumber);
      const rankRow = createMatcher(table, query);
      const row = query.trim() ? table.rows.find((row) => rankRow(row) === 0) : undefined;
      if (row === undefined) continue;
      state = { ...state, tableNumber, item: table.get("item", row), all: table.hasSelection };
      break;
    }
    history.pushState(null, "", this.formatFragment(state));
    await this.readFragment();
    this.form.elements.query.focus({ preventScroll: true });
  }

  copyLink(button, state) {
    return copyText(button, new URL(this.formatFragment(state), location.href).href);
  }

  saveCsv() {
    const file = new Blob([buildCsv(this.table, this.rows)], { type: "text/csv" });
    const href = URL.createObjectURL(file);
    createElement("a", { href, download: "rows.csv" }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  async toggleRow(item) {
    await this.update({ page: this.state.page, item: this.state.item === item ? null : item });
    const rows = [...this.form.querySelectorAll("tr.row")];
    rows.find((row) => row.dataset.item === item).querySelector("button").focus();
  }

  connectEvents() {
    const { form } = this;
    const inputHandlers = {
      table: ({ value }) => ({ ...this.createState(value), query: this.state.query }),
      query: ({ value }) => ({ query: value }),
      selected: ({ checked }) => ({ all: !checked }),
      weight: ({ valueAsNumber }) => ({ weight: valueAsNumber }),
      filter: ({ value }) =>
        Object.hasOwn(FLAGS, value)
          ? { flag: value, outcomes: [] }
          : { flag: "", outcomes: value ? value.split(",") : [] },
    };
    const clickHandlers = {
      previous: () => this.update({ page: this.state.page - 1 }),
      next: () => this.update({ page: this.state.page + 1 }),
      clearFilter: () => this.update({ flag: "", outcomes: [], all: this.table.hasSelection }),
      save: () => this.saveCsv(),
      copyViewLink: (button) => this.copyLink(button, this.state),
      copyLink: (button) => {
        const { tableNumber, item } = this.state;
        const all = this.table.hasSelection;
        return this.copyLink(button, { ...this.createState(tableNumber), query: item, item, all });
      },
    };
    form.addEventListener("input", ({ target }) => this.update(inputHandlers[target.name](target)));
    form.addEventListener("click", ({ target }) => {
      const [heading, row] = [target.closest("thead th"), target.closest("tr.row")];
      if (heading) {
        const key = heading.dataset.column;
        this.update({ sort: this.state.sort === key ? `-${key}` : key });
      } else if (row && (target.closest("button") || getSelection().isCollapsed)) {
        this.toggleRow(row.dataset.item);
      } else if (target.name in clickHandlers) clickHandlers[target.name](target);
    });
    form.addEventListener("submit", (event) => event.preventDefault());
    form.elements.query.addEventListener("keydown", ({ key }) => {
      const first = form.querySelector("tr.row");
      if (key === "Enter" && first) this.toggleRow(first.dataset.item);
    });
    // A pending update belongs to the history entry that the reader is about to leave.
    addEventListener("click", ({ target }) => target.closest("a") && this.writeFragment(), true);
    addEventListener("beforeunload", () => this.writeFragment());
    addEventListener("hashchange", () => {
      clearTimeout(this.historyTimer);
      this.readFragment();
    });
    addEventListener("pageshow", () => setTimeout(() => this.render()));
  }

  // One option for each distinct label, then the flags that any row has.
  renderFilter(table) {
    const select = this.form.elements.filter;
    const { flag, outcomes, weight } = this.state;
    const byLabel = Map.groupBy(Object.keys(table.outcomes), (key) => table.outcomes[key].label);
    const options = [new Option(select.dataset.all, "")];
    for (const [label, keys] of byLabel) options.push(new Option(label, keys.join()));
    const present = Object.keys(table.outcomes).filter((key) => outcomes.includes(key)).join();
    const value = flag || present || outcomes.join();
    const isUsed = ({ value: key }) =>
      key === flag ||
      (key === "weight" ? table.columns.support_bitmask : table.rows.some((row) => FLAGS[key](table, row, weight)));
    options.push(...this.flagOptions.filter(isUsed));
    if (!options.some((option) => option.value === value)) {
      options.push(new Option(select.dataset.several, value));
    }
    // Replacing the options would close the list while the keyboard moves through it.
    const describe = (list) => JSON.stringify([...list].map(({ value, text }) => [value, text]));
    if (describe(options) !== describe(select.options)) select.replaceChildren(...options);
    select.value = value;
  }

  renderControls(table, hiddenMatch, columns) {
    const { state, rows } = this;
    const { elements } = this.form;
    elements.table.value = state.tableNumber;
    if (elements.query.value !== state.query) elements.query.value = state.query;
    elements.selected.checked = !state.all;
    elements.weight.value = state.weight;
    elements.weight.ariaValueText = this.exponents[state.weight];
    elements.previous.disabled = state.page === 0;
    elements.next.disabled = (state.page + 1) * PAGE_SIZE >= rows.length;
    this.renderFilter(table);
    const countSupported = (weight) =>
      table.rows.filter((row) => isReported(table, state, row) && isSupportedAt(table, row, weight)).length;
    fillSlots(this.form, {
      hasSelection: table.hasSelection,
      hasWeights: "support_bitmask" in table.columns,
      isDiscounted: state.weight < this.exponents.length - 1,
      isFullWeight: state.weight === this.exponents.length - 1,
      exponent: +this.exponents[state.weight],
      supportedCount: formatCount(countSupported(state.weight)),
      fullWeightCount: formatCount(countSupported(this.exponents.length - 1)),
      omittedCount: table.omittedCount ? formatCount(table.omittedCount) : "",
      hiddenMatch: hiddenMatch === undefined ? "" : columns.name.getText(hiddenMatch),
      first: formatCount(state.page * PAGE_SIZE + 1),
      last: formatCount(Math.min((state.page + 1) * PAGE_SIZE, rows.length)),
      rowCount: rows.length ? formatCount(rows.length) : "",
      isEmpty: !rows.length,
    });
  }

  renderTable(table, columns, sortKey, direction) {
    const { state } = this;
    for (const heading of this.headings) {
      const key = heading.dataset.column;
      const isRedundant =
        (key === "priorProbability" && table.isContinuous) ||
        (key === "atWeight" && state.weight === this.exponents.length - 1);
      heading.hidden = isRedundant || !(columns[key].source in table.columns);
      heading.className = columns[key].isNumber ? "number" : "";
      heading.ariaSort = key !== sortKey ? null : direction > 0 ? "ascending" : "descending";
    }
    const headings = this.headings.filter((heading) => !heading.hidden);
    const pageRows = this.rows.slice(state.page * PAGE_SIZE, (state.page + 1) * PAGE_SIZE);
    const elements = pageRows.flatMap((row) => {
      const isOpen = table.get("item", row) === state.item;
      const element = renderRow(table, columns, headings, row, isOpen);
      if (!isOpen) return [element];
      const details = renderDetails(this.form.querySelector("template"), table, columns, row);
      const cell = createElement("td", { colSpan: headings.length }, details);
      return [element, createElement("tr", { className: "details" }, cell)];
    });
    this.form.querySelector("tbody").replaceChildren(...elements);
  }

  defineWeightColumn(table) {
    const { yes, no } = this.headings.at(-1).dataset;
    const getKey = (row) =>
      table.get("outcome", row) === "not_assessed" ? null : isSupportedAt(table, row, this.state.weight);
    const getText = (row) => (getKey(row) === null ? "" : getKey(row) ? yes : no);
    return { source: "support_bitmask", getKey, getText };
  }

  async render() {
    const { tableNumber } = this.state;
    const table = await this.getTable(tableNumber);
    const { state } = this;
    if (state.tableNumber !== tableNumber) return; // a later call renders the other table
    const columns = { ...defineColumns(table), atWeight: this.defineWeightColumn(table) };
    const requestedKey = state.sort.replace(/^-/, "");
    const sortKey = Object.hasOwn(columns, requestedKey) ? requestedKey : "outcome";
    const direction = state.sort.startsWith("-") ? -1 : 1;
    const order = [tableNumber, sortKey, direction, sortKey === "atWeight" && state.weight].join();
    if (order !== this.order) this.sortedRows = sortRows(table, columns[sortKey], direction);
    const { rows, hiddenMatch } = selectRows(table, state, this.sortedRows);
    Object.assign(this, { order, table, rows });
    const openIndex = state.item ? rows.findIndex((row) => table.get("item", row) === state.item) : -1;
    const page = openIndex < 0 ? state.page : Math.floor(openIndex / PAGE_SIZE);
    state.page = clamp(page, 0, Math.max(Math.ceil(rows.length / PAGE_SIZE) - 1, 0));
    this.renderControls(table, hiddenMatch, columns);
    this.renderTable(table, columns, sortKey, direction);
  }
}

const explorerForm = document.querySelector("form.explorer");
if (explorerForm) {
  const data = document.querySelector('script[type="application/json"]').textContent;
  const explorer = new Explorer(explorerForm, JSON.parse(data));
  for (const searchBox of document.querySelectorAll("form.search-box")) {
    searchBox.hidden = false;
    searchBox.addEventListener("submit", (event) => {
      event.preventDefault();
      explorer.find(searchBox.elements.query.value);
    });
  }
  explorerForm.hidden = false;
  explorer.readFragment();
}

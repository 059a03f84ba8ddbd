// The first screen: the problems, the counts, and the list of runs with its search and filters.
import { fill, h, icon } from "./dom.js";
import { filterIn, filterPills, sliceOf } from "./filters.js";
import { tabMemory } from "./memory.js";
import { overview } from "./overview.js";
import { notice } from "./parts.js";
import { address, noteAddress, noteStep } from "./routes.js";
import { runRow } from "./run-row.js";
import { counted } from "./words.js";

const PAGE_SIZE = 50;
const LONGEST_PAGE = 1_000;
const TYPING_PAUSE_MS = 200;
const POLL_MS = 3_000;
const POLL_SHARE = 0.1;
const NO_RUNS_YET = "No runs yet. Point an OTLP exporter at this server, and they will appear here.";

/** The list as it was last shown, so that a run can lead back to it and on to its neighbours. */
export const lastList = () => tabMemory.get("list") ?? { address: "#/", keys: [] };

export async function listView(source, query) {
  const filter = filterIn(query);
  const [top, pills, status, rows, foot] = ["div.overview", "div.pills", "div.status", "ol.rows", "div"].map(
    (name) => h(name),
  );
  status.setAttribute("role", "status");
  const here = () => address("", filter);
  const before = lastList().address === here() ? lastList() : { keys: [] };
  /** By key: each row's element, and what it was drawn from. */
  const shown = new Map();
  let [latest, typing, arrived, drawnTop] = [0, 0, null, ""];

  const complain = (error) => fill(status, h("span.bad", icon("warn"), " ", error.message));
  const sayTotal = (total) => fill(status, `${counted(total, "run")}, ${source.order}`);
  const remember = () => tabMemory.set("list", { address: here(), keys: [...shown.keys()], top: scrollY });
  const enough = (count) => Math.min(Math.max(count, PAGE_SIZE), LONGEST_PAGE);

  function narrow(changes) {
    Object.assign(filter, changes);
    ("q" in changes ? noteAddress : noteStep)(here());
    return load(PAGE_SIZE);
  }

  async function load(count) {
    const turn = ++latest;
    fill(pills, filterPills(filter, narrow));
    view.setAttribute("aria-busy", "true");
    await Promise.all([
      source.runs(filter, null, count).then((page) => turn === latest && showFirstPage(page)),
      loadTop(),
    ]).catch((error) => turn === latest && complain(error));
    if (turn !== latest) return;
    view.removeAttribute("aria-busy");
    if (view.isConnected && document.activeElement === document.body)
      rows.querySelector("a")?.focus({ preventScroll: true });
  }

  async function loadTop() {
    const [turn, by] = [latest, tabMemory.get("by")];
    const [counts, ranking] = await Promise.all([
      source.counts(filter, by),
      source.problems(sliceOf(filter)),
    ]);
    const drawn = JSON.stringify([counts, ranking, filter, by]);
    if (turn !== latest || drawn === drawnTop) return;
    drawnTop = drawn;
    const focused = document.activeElement.dataset.focus;
    const splitBy = (key) => (tabMemory.set("by", key), loadTop().catch(complain));
    fill(top, overview(counts, ranking, { filter, narrow, by, splitBy }));
    const stops = focused ? [...top.querySelectorAll("[data-focus]")] : [];
    stops.find((each) => each.dataset.focus === focused)?.focus({ preventScroll: true });
  }

  function showFirstPage(page) {
    arrived = page.arrived;
    shown.clear();
    fill(rows);
    sayTotal(page.total);
    showPage(page);
    if (!page.total)
      fill(foot, h("p.empty", Object.values(filter).some(Boolean) ? "No run matches." : NO_RUNS_YET));
  }

  function item(run) {
    shown.set(run.run_key, { element: h("li", runRow(run)), drawn: JSON.stringify(run) });
    return shown.get(run.run_key).element;
  }

  function showPage(page) {
    const [turn, added] = [latest, page.runs.filter((run) => !shown.has(run.run_key)).map(item)];
    rows.append(...added);
    if (view.isConnected) remember();
    const onclick = async ({ currentTarget: button }) => {
      button.disabled = true;
      const next = await source.runs(filter, page.next, PAGE_SIZE).catch((error) => void complain(error));
      button.disabled = false;
      if (next && turn === latest) showPage(next)[0]?.firstChild.focus();
    };
    fill(foot, page.next != null && h("button.more", { onclick }, "Show more"));
    return added;
  }

  /** A run that arrives late may belong far down the list, so the new ones are put on top. */
  async function showArrivals() {
    const fresh = await source.runs({ ...filter, arrived_after: arrived }, null, PAGE_SIZE);
    await load(enough(shown.size));
    const items = fresh.runs.map((run) => shown.get(run.run_key)?.element ?? item(run));
    items.forEach((element) => element.classList.add("fresh"));
    rows.prepend(...items);
    items[0]?.firstChild.focus();
  }

  /** Rows are redrawn in place, and new runs only offered, so that nothing moves under the pointer. */
  async function refresh() {
    const turn = latest;
    const [page, fresh] = await Promise.all([
      source.runs(filter, null, enough(shown.size)),
      source.runs({ ...filter, arrived_after: arrived }, null, 1),
      top.contains(document.activeElement) && document.activeElement.matches("select") ? null : loadTop(),
    ]);
    if (turn !== latest || !view.isConnected) return;
    if (!shown.size) return showFirstPage(page);
    const current = new Map(page.runs.map((run) => [run.run_key, run]));
    for (const [key, row] of shown) {
      const run = current.get(key);
      // Beyond a page that was cut, a missing run may only have been pushed down.
      row.element.classList.toggle("gone", !run && page.next == null);
      if (!run || JSON.stringify(run) === row.drawn) continue;
      const hadFocus = row.element.contains(document.activeElement);
      row.drawn = JSON.stringify(run);
      fill(row.element, runRow(run));
      if (hadFocus) row.element.firstChild.focus({ preventScroll: true });
    }
    const offer = `Show ${counted(fresh.total, "new run")}`;
    if (!fresh.total) sayTotal(page.total);
    else if (status.querySelector(".offer")) fill(status.firstChild, offer);
    else fill(status, h("button.offer", { onclick: () => showArrivals().catch(complain) }, offer));
  }

  /** A large store is asked less often, so that an open page never keeps its server busy. */
  async function poll() {
    if (!view.isConnected) return;
    const start = performance.now();
    if (!document.hidden) await refresh().catch(complain);
    setTimeout(poll, Math.max(POLL_MS, (performance.now() - start) / POLL_SHARE));
  }

  const oninput = () => {
    clearTimeout(typing);
    typing = setTimeout(() => view.isConnected && narrow({ q: search.value }), TYPING_PAUSE_MS);
  };
  const search = h("input", {
    ...{ type: "search", value: filter.q ?? "", oninput, "data-key": "/", "aria-label": "Search the runs" },
    placeholder: "Search prompts, answers, tools, findings and ids",
  });
  const view = h(
    "div.list",
    h("h1.unseen", "Runs"),
    source.notices.map((text) => notice(text)),
    top,
    h(
      "section.card.flush",
      h("div.toolbar", h("label.search", icon("search"), search), pills, status),
      rows,
      foot,
    ),
  );
  await load(enough(before.keys.length));
  const onShown = () => {
    scrollTo(0, before.top ?? 0);
    remember();
    if (source.live) setTimeout(poll, POLL_MS);
  };
  return { title: "Runs", element: view, onShown, onLeft: remember };
}

// The list of runs, with its search and filters.
import { fill, h, icon } from "./dom.js";
import { overview } from "./overview.js";
import { VERDICTS, agentName, badge, bySeverity, findingChip, notice } from "./parts.js";
import { PROBE_VERDICTS } from "./probe.js";
import { address, noteAddress, runAddress } from "./routes.js";
import { counted, decimal, moment } from "./words.js";

const FILTERS = [
  "q",
  "verdict",
  "check",
  "severity",
  "agent",
  "version",
  "conversation_id",
  "since",
  "until",
];
const PAGE_SIZE = 50;
const TYPING_PAUSE_MS = 200;
const POLL_MS = 5_000;

/** The list as it was last shown, so that a run can lead back to it and on to its neighbours. */
export const lastList = { address: "#/", keys: [] };

export async function listView(source, query) {
  const filter = Object.fromEntries(FILTERS.map((name) => [name, query[name] ?? ""]));
  const [top, pills, status, rows, foot] = ["div.overview", "div.pills", "div.status", "ol.rows", "div"].map(
    (name) => h(name),
  );
  status.setAttribute("role", "status");
  let [latest, total, typing] = [0, 0, 0];

  const complain = (error) => fill(status, h("span.bad", icon("warn"), " ", error.message));

  async function narrow(changes) {
    Object.assign(filter, changes);
    noteAddress((lastList.address = address("", filter)));
    const [turn, focused] = [++latest, document.activeElement];
    const unlessStale = (show) => (answer) => turn === latest && show(answer);
    fill(pills, filterPills(filter, narrow));
    view.setAttribute("aria-busy", "true");
    await Promise.all([
      source.runs(filter, null, PAGE_SIZE).then(unlessStale(showFirstPage)),
      source.counts(filter).then(unlessStale((counts) => fill(top, overview(counts, filter, narrow)))),
    ]).catch(unlessStale(complain));
    if (turn !== latest) return;
    view.removeAttribute("aria-busy");
    if (!focused.isConnected && document.activeElement === document.body) {
      const again = [...top.querySelectorAll("[data-focus]")].find(
        (each) => each.dataset.focus === focused.dataset.focus,
      );
      (again ?? rows.querySelector("a"))?.focus({ preventScroll: true });
    }
  }

  function showFirstPage(page) {
    total = page.total;
    lastList.keys = [];
    fill(rows);
    fill(status, `${counted(total, "run")}, ${source.order}`);
    showPage(page);
    if (!total)
      fill(foot, h("p.empty", Object.values(filter).some(Boolean) ? "No run matches." : NO_RUNS_YET));
  }

  function showPage(page) {
    const [turn, added] = [latest, page.runs.map(runRow)];
    rows.append(...added);
    lastList.keys.push(...page.runs.map((run) => run.run_key));
    const onclick = async ({ currentTarget: button }) => {
      button.disabled = true;
      const next = await source.runs(filter, page.next, PAGE_SIZE).catch((error) => void complain(error));
      button.disabled = false;
      if (next && turn === latest) showPage(next)[0]?.firstChild.focus();
    };
    fill(foot, page.next != null && h("button.more", { onclick }, "Show more"));
    return added;
  }

  /** New runs are offered and not inserted, so that rows don't move under the pointer. */
  async function poll() {
    if (!view.isConnected) return;
    const turn = latest;
    const page = document.hidden ? null : await source.runs(filter, null, 1).catch(() => null);
    if (page && turn === latest && view.isConnected && page.total > total) {
      const offer = h(
        "button.offer",
        { onclick: () => narrow({}) },
        `Show ${counted(page.total - total, "new run")}`,
      );
      if (!total) await narrow({});
      else if (!status.contains(document.activeElement)) fill(status, offer);
    }
    setTimeout(poll, POLL_MS);
  }

  const oninput = () => {
    clearTimeout(typing);
    typing = setTimeout(() => view.isConnected && narrow({ q: search.value }), TYPING_PAUSE_MS);
  };
  const search = h("input", {
    ...{ type: "search", value: filter.q, oninput, "data-key": "/", "aria-label": "Search the runs" },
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
  await narrow({});
  if (source.live) setTimeout(poll, POLL_MS);
  return { title: "Runs", element: view };
}

const NO_RUNS_YET = "No runs yet. Point an OTLP exporter at this server, and they will appear here.";

function filterPills(filter, narrow) {
  return FILTERS.filter((name) => name !== "q" && filter[name]).map((name) => {
    const value =
      name === "since" || name === "until" ? moment(Date.parse(filter[name]) * 1e6, 1) : filter[name];
    const attributes = {
      onclick: () => narrow({ [name]: "" }),
      "aria-label": `Remove the filter ${name} ${value}`,
    };
    return h("button.pill", attributes, h("span.faint", name.replace("_id", "")), value, icon("cross"));
  });
}

function runRow(run) {
  return h(
    "li",
    h(
      "a.row",
      { href: runAddress(run.run_key), "data-stop": "" },
      badge(VERDICTS[run.verdict]),
      h(
        "span.about",
        h("span.prompt", { dir: "auto" }, run.prompt || run.run_id),
        (run.reason || run.answer) && h("span.reason", { dir: "auto" }, run.reason || run.answer),
        h(
          "span.chips",
          run.findings.toSorted(bySeverity).map(findingChip),
          run.probe && badge(PROBE_VERDICTS[run.probe]),
        ),
      ),
      h(
        "span.origin",
        h("span", agentName(run.agent ?? run.run_id, run.version)),
        h(
          "span.faint",
          [run.score != null && `score ${decimal(run.score)}`, moment(run.time_ns)]
            .filter(Boolean)
            .join(" · "),
        ),
      ),
    ),
  );
}

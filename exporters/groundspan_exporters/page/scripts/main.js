// Chooses the source of the runs, and shows the view that the address names.
import { comparisonView } from "./comparison.js";
import { fill, h, visible } from "./dom.js";
import { fileSource } from "./file-source.js";
import { parseJson } from "./json.js";
import { onKey } from "./keyboard.js";
import { lastList, listView } from "./list.js";
import { liveSource } from "./live-source.js";
import { pairView } from "./pair.js";
import { currentRoute } from "./routes.js";
import { runView } from "./run.js";
import { clip } from "./words.js";

const pageData = parseJson(document.getElementById("data").textContent);
const runSource = pageData.mode === "live" ? liveSource : fileSource(pageData);
const stage = document.getElementById("view");
let navigations = 0;
let lastRun = null;

function viewFor({ kind, name, query }) {
  if (pageData.mode === "comparison") {
    const { pairs, unpaired } = pageData.totals;
    const isOnlyPair = pairs === 1 && !unpaired;
    const at = pageData.pairs.findIndex((pair) => pair.old.key === name || pair.new.key === name);
    if (kind === "run")
      return runView(runSource, name, query, {
        address: at < 0 ? "#/" : `#/pair/${at}`,
        name: "Comparison",
        keys: [],
      });
    return kind === "pair" || isOnlyPair
      ? pairView(runSource, pageData, Number(name), isOnlyPair)
      : comparisonView(pageData);
  }
  return kind === "run" ? runView(runSource, name, query, lastList) : listView(runSource, query);
}

async function navigate() {
  const [turn, route] = [++navigations, currentRoute()];
  let view;
  try {
    view = await viewFor(route);
  } catch (error) {
    const element = h(
      "div.empty",
      { role: "alert" },
      h("h1", error.message),
      h("a", { href: "#/" }, "Back to the start"),
    );
    view = { title: "Not shown", element };
  }
  if (turn !== navigations) return;
  document.title = visible(`${clip(view.title, 60)} · groundspan`);
  fill(stage, view.element);
  scrollTo(0, 0);
  // Coming back from a run, the reader is where they left off.
  const left = [...stage.querySelectorAll("a.row")].find((row) => row.hash === lastRun);
  if (left) left.focus();
  else if (turn > 1) stage.focus({ preventScroll: true });
  lastRun = route.kind ? location.hash : null;
  view.onShown?.();
}

function switchTheme() {
  const root = document.documentElement;
  const isDark = root.dataset.theme
    ? root.dataset.theme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = isDark ? "light" : "dark";
}

fill(document.getElementById("mode"), pageData.mode);
document.getElementById("theme").addEventListener("click", switchTheme);
addEventListener("keydown", onKey);
addEventListener("hashchange", navigate);
navigate();

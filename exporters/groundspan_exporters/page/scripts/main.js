// Chooses the source of the runs, and shows the view that the address names.
import { comparisonView } from "./comparison.js";
import { fill, h, visible } from "./dom.js";
import { fileSource } from "./file-source.js";
import { onKey } from "./keyboard.js";
import { lastList, listView } from "./list.js";
import { followServer, liveSource } from "./live-source.js";
import { lastingMemory } from "./memory.js";
import { pageData } from "./page-data.js";
import { pairView } from "./pair.js";
import { currentRoute } from "./routes.js";
import { runView } from "./run.js";
import { clip } from "./words.js";

const runSource = pageData.mode === "live" ? liveSource : fileSource(pageData);
const stage = document.getElementById("view");
let navigations = 0;
let lastRun = null;
let shownView = null;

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
  return kind === "run" ? runView(runSource, name, query, lastList()) : listView(runSource, query);
}

async function navigate() {
  const [turn, route] = [++navigations, currentRoute()];
  let view;
  shownView?.onLeft?.();
  shownView = null;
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
  if (turn > 1) (left ?? stage).focus({ preventScroll: true });
  lastRun = route.kind ? location.hash.split("?")[0] : null;
  shownView = view;
  view.onShown?.();
  left?.scrollIntoView({ block: "nearest" });
}

function switchTheme() {
  const root = document.documentElement;
  const isDark = root.dataset.theme
    ? root.dataset.theme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = isDark ? "light" : "dark";
  lastingMemory.set("theme", root.dataset.theme);
}

function showMode(isReached = true) {
  const [label, words] = [
    document.getElementById("mode"),
    isReached ? pageData.mode : "offline: the server doesn't answer",
  ];
  label.className = isReached ? "faint" : "failure";
  if (label.textContent !== words) fill(label, words);
}

showMode();
if (runSource.live) followServer(showMode);
if (lastingMemory.get("theme")) document.documentElement.dataset.theme = lastingMemory.get("theme");
history.scrollRestoration = "manual";
addEventListener("pagehide", () => shownView?.onLeft?.());
document.getElementById("theme").addEventListener("click", switchTheme);
addEventListener("keydown", onKey);
addEventListener("hashchange", navigate);
navigate();

// The page of one run, and what happens when something in it is picked.
import { conversation } from "./conversation.js";
import { fill, h, icon } from "./dom.js";
import { inspector } from "./inspector.js";
import { card, notice } from "./parts.js";
import { probeCard, variantNotice } from "./probe.js";
import { noteAddress, runAddress } from "./routes.js";
import { runModel } from "./run-model.js";
import { answerText, claimKey, reasons, runHeadline, scoresCard } from "./run-summary.js";
import { bringIntoView, timeline } from "./timeline.js";

const BESIDE = matchMedia("(min-width: 961px)");

/** `from` is the list that led here: its address, its name, and the keys of its runs. */
export async function runView(source, key, query, from) {
  const found = await source.run(key);
  if (!found) throw new Error(`There is no run “${key}” here.`);
  const run = runModel(found);
  const steps = conversation(run);
  const lanes = timeline(run);
  const panel = h("section.card.inspector", {
    "aria-label": "Evidence",
    "aria-live": "polite",
    tabindex: -1,
  });
  let opener = null;

  function select(pick) {
    steps.light(pick?.sources ?? []);
    for (const mark of element.querySelectorAll("[data-pick]")) {
      const isPicked = mark.dataset.pick === pick?.key;
      mark.classList.toggle("picked", isPicked);
      if (mark.matches("button, [role=button]")) mark.setAttribute("aria-pressed", isPicked);
    }
    const sources = new Set(pick?.sources.map((place) => String(place.step)));
    for (const stop of lanes.querySelectorAll("[data-steps]")) {
      stop.classList.toggle(
        "lit",
        stop.dataset.steps.split(" ").some((step) => sources.has(step)),
      );
    }
    panel.classList.toggle("idle", !pick);
    fill(
      panel,
      pick ? inspector(run, pick) : h("p.empty", "Select a claim, a value or a finding to see its evidence."),
    );
    panel.scrollTop = 0;
    if (pick)
      bringIntoView(lanes, pick.kind === "finding" ? `.picked, [data-go="${pick.at?.step}"]` : ".lit");
  }

  /** Lighting a source may unfold steps above, or redraw the mark itself. The mark must stay where it is. */
  function pickAt(mark) {
    const [pick, holder, top] = [
      run.picks.get(mark.dataset.pick),
      mark.closest(".entry, .card"),
      mark.getBoundingClientRect().top,
    ];
    select(pick);
    noteAddress(runAddress(key, { pick: pick.key }));
    if (holder === panel) return panel.focus({ preventScroll: true });
    const twin = mark.isConnected ? mark : holder.querySelector(`[data-pick="${pick.key}"]`);
    if (twin) scrollBy(0, twin.getBoundingClientRect().top - top);
    opener = twin?.matches(".claim") ? twin.querySelector(".sign") : twin;
    opener?.focus({ preventScroll: true });
    if (!BESIDE.matches && top > panel.getBoundingClientRect().top - 40) scrollBy(0, top - innerHeight / 4);
  }

  function close() {
    select(null);
    noteAddress(runAddress(key));
    opener?.focus({ preventScroll: true });
  }

  function goToStep(index) {
    const entry = element.querySelector(`#step-${Number(index)}`);
    if (!BESIDE.matches) panel.classList.add("idle");
    entry?.focus({ preventScroll: true });
    (entry?.querySelector("mark, .lit") ?? entry?.querySelector("header"))?.scrollIntoView({
      block: "center",
    });
  }

  const onclick = ({ target }) => {
    const control = target.closest("button.fold, [data-pick], [data-go], [data-close]");
    if (control?.dataset.pick) pickAt(control);
    else if (control?.dataset.go) goToStep(control.dataset.go);
    else if (control?.matches("[data-close]")) close();
  };
  const element = h(
    "article.run",
    { onclick },
    runNavigation(key, from),
    runHeadline(run),
    h(
      "div.run-columns",
      h(
        "div.stack",
        variantNotice(run.result.labels),
        reasons(run),
        run.isWhole && card("Answer", claimKey(run), answerText(run)),
        run.probe && probeCard(run.probe),
        run.isWhole
          ? [card("Timeline", null, lanes), card("Conversation", null, steps.element)]
          : notice("Only the result of this run is here, without its steps."),
      ),
      h("aside.stack", panel, scoresCard(run)),
    ),
  );
  const onShown = () => {
    const asked = run.picks.get(query.pick);
    select(asked ?? (BESIDE.matches ? firstPick(run) : null));
    if (!asked && !BESIDE.matches) bringIntoView(lanes);
    if (asked) element.querySelector(".picked")?.scrollIntoView({ block: "center" });
  };
  return { title: run.prompt ?? run.result.run_id, element, onShown };
}

/** The proof is on show from the start: of the worst finding, or else of the answer. */
function firstPick(run) {
  return run.findings[0] ?? (run.answer && run.picksIn(run.answer).find((pick) => pick.sources.length));
}

function runNavigation(key, from) {
  const at = from.keys.indexOf(key);
  const neighbour = (offset, shortcut, ...label) =>
    at >= 0 &&
    from.keys[at + offset] &&
    h("a.quiet", { href: runAddress(from.keys[at + offset]), "data-key": shortcut }, label);
  const copy = async ({ currentTarget: button }) => {
    const copied = await navigator.clipboard?.writeText(location.href).then(
      () => true,
      () => false,
    );
    fill(button, icon(copied ? "check" : "link"), copied ? "Copied" : "Copy it from the address bar");
  };
  return h(
    "nav.crumbs",
    h("a.quiet", { href: from.address, "data-key": "u" }, icon("left"), from.name ?? "All runs"),
    neighbour(-1, "[", "Previous"),
    neighbour(1, "]", "Next"),
    h("button.quiet", { onclick: copy }, icon("link"), "Copy link"),
  );
}

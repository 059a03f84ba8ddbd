// The page of one run, and what happens when something in it is picked.
import { copyButton } from "./commands.js";
import { conversation } from "./conversation.js";
import { fill, h, icon } from "./dom.js";
import { inspector } from "./inspector.js";
import { testCard } from "./make-test.js";
import { markControls } from "./marking.js";
import { card, notice } from "./parts.js";
import { probeCard, variantNotice } from "./probe.js";
import { noteAddress, runAddress } from "./routes.js";
import { runModel } from "./run-model.js";
import { answerText, claimKey, reasons, runHeadline, scoresCard } from "./run-summary.js";
import { bringIntoView, timeline } from "./timeline.js";

const BESIDE = matchMedia("(min-width: 961px)");
const LONG_RUN_STEPS = 12;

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
    "data-key": "e",
    tabindex: -1,
  });
  const testSlot = h("div.slot");
  let [opener, picked] = [null, null];

  /** A mark changes the verdict and more, so the run is drawn anew, with the reader's place kept. */
  async function redraw() {
    const [view, top] = [await runView(source, key, { pick: picked.key }, from), scrollY];
    if (!element.isConnected) return;
    element.replaceWith(view.element);
    view.onShown();
    scrollTo(0, top);
    view.element.querySelector(".marking button")?.focus({ preventScroll: true });
  }

  function offerTest({ currentTarget: button }) {
    fill(
      testSlot,
      testCard(source, key, run, () => (fill(testSlot), button.focus())),
    );
    testSlot.querySelector("input").focus();
  }

  function select(pick) {
    picked = pick;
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
      pick
        ? inspector(run, pick, (finding) => markControls(source, key, run, finding, redraw))
        : h("p.empty", "Select a claim, a value or a finding to see its evidence."),
    );
    showEvidence(panel);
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
    runNavigation(
      key,
      from,
      run.isWhole && h("button.quiet", { onclick: offerTest, "data-key": "t" }, icon("check"), "Make a test"),
    ),
    h(
      "div.run-columns",
      // The evidence follows the findings, so that it is the next stop for Tab.
      h("div.stack", runHeadline(run), testSlot, variantNotice(run.result.labels), reasons(run)),
      h("aside.stack", panel, scoresCard(run)),
      h(
        "div.stack",
        run.isWhole && card("Answer", claimKey(run), answerText(run)),
        run.probe && probeCard(run.probe),
        run.isWhole
          ? [card("Timeline", null, lanes), card("Conversation", null, steps.element)]
          : notice("Only the result of this run is here, without its steps."),
      ),
    ),
  );
  const onShown = () => {
    const asked = run.picks.get(query.pick) ?? run.findings.find((pick) => pick.finding.id === query.finding);
    select(asked ?? (BESIDE.matches ? firstPick(run) : null));
    if (!asked && !BESIDE.matches) bringIntoView(lanes);
    const decisive = run.steps[run.result.decisive_step];
    if (query.pick && asked) element.querySelector(".picked")?.scrollIntoView({ block: "center" });
    else if (decisive && decisive !== run.answer && run.steps.length > LONG_RUN_STEPS)
      goToStep(decisive.index);
  };
  return { title: run.prompt ?? run.result.run_id, element, onShown };
}

/** The proof is on show from the start: of the decisive or worst finding, or else of the answer. */
function firstPick(run) {
  const decisive = run.findings.find(
    ({ at, finding }) => at?.step === run.result.decisive_step && finding.severity === "error",
  );
  return (
    decisive ?? run.findings[0] ?? (run.answer && run.picksIn(run.answer).find((pick) => pick.sources.length))
  );
}

/** Scrolls the panel, and not the page, until what is lit in the first source shows. */
function showEvidence(panel) {
  const scroller = BESIDE.matches ? panel.parentElement : panel;
  const lit = panel.querySelector(".source :is(mark, .lit)");
  scroller.scrollTop = 0;
  const bottom = Math.min(scroller.getBoundingClientRect().bottom, innerHeight);
  if (lit) scroller.scrollTop = lit.getClientRects()[0]?.bottom + 24 - bottom;
}

function runNavigation(key, from, testButton) {
  const at = from.keys.indexOf(key);
  const neighbour = (offset, shortcut, ...label) =>
    at >= 0 &&
    from.keys[at + offset] &&
    h("a.quiet", { href: runAddress(from.keys[at + offset]), "data-key": shortcut }, label);
  return h(
    "nav.crumbs",
    h("a.quiet", { href: from.address, "data-key": "u" }, icon("left"), from.name ?? "All runs"),
    neighbour(-1, "[", "Previous"),
    neighbour(1, "]", "Next"),
    testButton,
    copyButton(() => location.href, "Copy link", "Copy it from the address bar"),
  );
}

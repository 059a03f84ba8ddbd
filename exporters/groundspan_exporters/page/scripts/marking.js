// A person's word on a finding. The live page stores it, and a file gives the command that does.
import { commandBox, shellLine } from "./commands.js";
import { fill, h, icon } from "./dom.js";
import { NeedsToken } from "./live-source.js";
import { tabMemory } from "./memory.js";
import { MARKS, VERDICTS, badge } from "./parts.js";
import { runAddress } from "./routes.js";
import { clip, counted, figure } from "./words.js";

const MOST_NAMED = 5;

/** `onMarked` is called once the store has changed. */
export function markControls(source, key, run, finding, onMarked) {
  const element = h("div.marking");
  const { mark } = finding;
  const action = (shortcut, onclick, ...label) =>
    h("button.action", { type: "button", onclick, "data-key": shortcut }, label, h("kbd", shortcut));
  const cancel = () =>
    h("button.quiet", { type: "button", "data-cancel": "", onclick: () => show(offers()) }, "Cancel");

  function show(content) {
    fill(element, content);
    element.querySelector("input, .primary, button")?.focus({ preventScroll: true });
    element.scrollIntoView({ block: "nearest" });
  }

  function form(onSave, label, ...content) {
    const onsubmit = (event) => (event.preventDefault(), onSave());
    return h("form", { onsubmit }, content, h("div.actions", h("button.action.primary", label), cancel()));
  }

  async function save(change) {
    if (!source.live) return show([commandBox(commandFor(source, run, finding, change)), cancel()]);
    try {
      await source.mark({ run: key, finding: finding.id, ...change });
      onMarked();
    } catch (error) {
      show(error instanceof NeedsToken ? tokenForm(change) : failure(error));
    }
  }

  const failure = (error) => [h("p.failure", { role: "alert" }, error.message), offers()];

  function tokenForm(change) {
    const input = h("input", {
      type: "password",
      autocomplete: "current-password",
      required: "",
      pattern: "\\s*[!-~]+\\s*",
    });
    const lead = tabMemory.get("token") ? "That is not the token." : "Marking needs this server's token.";
    // A password manager files the token under this name.
    const account = h("input", { type: "text", hidden: "", autocomplete: "username", value: "groundspan" });
    const retry = () => (tabMemory.set("token", input.value.trim()), save(change));
    return form(retry, "Save", account, h("label", `${lead} This tab keeps it until it is closed.`, input));
  }

  function askWhy(kind) {
    const input = h("input", { maxlength: 2_000, placeholder: "Optional" });
    const question = kind === "confirmed" ? "Why is it real?" : "Why is it a false alarm?";
    show(
      form(
        () => save({ kind, why: input.value }),
        source.live ? "Save" : "Show the command",
        h("label", question, input),
      ),
    );
  }

  async function widen() {
    const change = { kind: mark.kind, why: mark.why, whole_problem: true };
    if (!source.live) return save(change);
    try {
      const effect = await source.effect(finding.problem, mark.kind);
      show(form(() => save(change), "Mark the whole problem", effectOfWidening(effect)));
    } catch (error) {
      show(failure(error));
    }
  }

  function offers() {
    const isWide = mark?.scope !== "finding";
    const kinds = [
      mark?.kind !== "false_alarm" && action("f", () => askWhy("false_alarm"), "False alarm"),
      mark?.kind !== "confirmed" && action("c", () => askWhy("confirmed"), "Confirm"),
    ];
    if (!mark) return h("div.actions", kinds);
    const state = MARKS[mark.kind];
    return [
      h(
        `p.marked.${state.tone}`,
        icon(state.icon),
        h("strong", ` ${state.word}${isWide ? ", with its whole problem" : ""}`),
        mark.why && `: ${mark.why}`,
      ),
      h(
        "div.actions",
        action("z", () => save({ kind: null, whole_problem: isWide }), isWide ? "Undo for all" : "Undo"),
        !isWide && action("w", widen, "Whole problem…"),
        kinds,
      ),
    ];
  }

  return fill(element, offers());
}

function effectOfWidening({ runs, changed, examples }) {
  const row = ({ run_key, run_id, prompt, becomes }) =>
    h("li", badge(VERDICTS[becomes]), " ", h("a", { href: runAddress(run_key) }, clip(prompt || run_id, 60)));
  return [
    h(
      "p",
      `The problem is in ${counted(runs, "run")}, and ${figure(changed)} would get another verdict. `,
      "Runs to come will be treated alike.",
    ),
    h("ol.changing", examples.slice(0, MOST_NAMED).map(row)),
    changed > MOST_NAMED && h("p.faint", `and ${figure(changed - MOST_NAMED)} more`),
  ];
}

function commandFor(source, run, finding, { kind, why, whole_problem }) {
  const options = [`--${(kind ?? "undo").replace("_", "-")}`, "--finding", finding.id];
  if (whole_problem) options.push("--problem");
  if (why) options.push("--why", why);
  return shellLine("mark", [run.result.run_id, source.store ?? "STORE"], options);
}

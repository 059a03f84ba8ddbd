// Turns a run into a pytest test. The live page downloads it, and a file gives the command.
import { commandBox, shellLine } from "./commands.js";
import { fill, h } from "./dom.js";
import { lastingMemory } from "./memory.js";
import { card } from "./parts.js";

export function testCard(source, key, run, onCancel) {
  const field = (name, attributes) => h("input", { value: lastingMemory.get(name) ?? "", ...attributes });
  const agent = field("agent", { required: "", placeholder: "package.module:agent" });
  const contract = run.result.tracks && field("contract", { placeholder: "contract.yaml" });
  const outcome = h("div", { role: "status" });

  async function onsubmit(event) {
    event.preventDefault();
    const options = { agent: agent.value.trim(), contract: contract?.value.trim() };
    const given = Object.entries(options).filter(([, value]) => value);
    given.forEach((entry) => lastingMemory.set(...entry));
    if (!source.live) {
      const flags = given.flatMap(([name, value]) => [`--${name}`, value]);
      return fill(
        outcome,
        commandBox(shellLine("make-test", [run.result.run_id, source.store ?? "PATH"], flags)),
      );
    }
    try {
      const test = await source.test(key, options);
      if (!test) throw new Error("The run is no longer in the store.");
      const href = URL.createObjectURL(new Blob([test.source], { type: "text/x-python" }));
      h("a", { href, download: test.file_name }).click();
      fill(
        outcome,
        "It holds the run's data, so read it before you commit it. Run it with ",
        h("code", `pytest ${test.file_name}`),
      );
    } catch (error) {
      fill(outcome, h("p.failure", error.message));
    }
  }

  return card(
    "Make a regression test",
    null,
    h(
      "form.marking",
      { onsubmit },
      h(
        "p.faint",
        "It runs your agent on this prompt, answers its calls from this run, and fails while the problem stands.",
      ),
      h("label", "Your agent", agent),
      contract && h("label", "The contract, unless the agent has its own", contract),
      h(
        "div.actions",
        h("button.action.primary", source.live ? "Download the test" : "Show the command"),
        h("button.quiet", { type: "button", "data-cancel": "", onclick: onCancel }, "Close"),
      ),
      outcome,
    ),
  );
}

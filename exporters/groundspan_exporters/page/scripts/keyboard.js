// Shortcuts. An element claims a key with `data-key`, and `j` and `k` walk those with `data-stop`.

export function onKey(event) {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (key === "Escape")
    return target.matches("input") ? target.blur() : document.querySelector("[data-close]")?.click();
  if (target.matches("input")) return;
  const claimed = [...document.querySelectorAll("[data-key]")].find((element) => element.dataset.key === key);
  if ((key === "Enter" || key === " ") && target.matches("[role=button]")) target.click();
  else if (key === "j" || key === "k") walk(target, key === "j" ? 1 : -1);
  else if (claimed?.matches("input")) claimed.focus();
  else if (claimed) claimed.click();
  else return;
  event.preventDefault();
}

function walk(from, offset) {
  const stops = [...document.querySelectorAll("[data-stop]")];
  const next = stops[Math.max(0, stops.indexOf(from) + offset)];
  next?.focus();
  if (next?.matches(".run button")) next.click();
}

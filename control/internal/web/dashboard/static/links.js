// The list of links: shortening, searching and selecting.
import { copy, debounced, on, toast } from "./page.js";
import { load, swap } from "./parts.js";

const unreachable = "Pipit is not answering. Try again.";

async function shorten(form) {
  const { url: input } = form.elements;
  const { page, ok, url } = await load(form.action, { method: "POST", body: new URLSearchParams(new FormData(form)) });
  swap(page, (part) => ok || ["alert", "shorten-remark"].includes(part.id));
  input.ariaInvalid = String(!ok);
  const refusal = page.querySelector("#refusal");
  if (refusal) toast(refusal.textContent);
  if (!ok) return "";
  input.value = "";
  history.replaceState(null, "", url);
  for (const filter of document.getElementById("search").elements) filter.value = "";
  return document.querySelector("#made [data-copy]")?.dataset.copy;
}

on("submit", "#shorten", (form, event) => {
  event.preventDefault();
  copy(
    shorten(form).catch(() => toast(unreachable)),
    "Your short link is on the clipboard.",
  );
});

let searching;
async function search(form) {
  const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  const url = query.size ? `/links?${query}` : "/links";
  searching?.abort();
  searching = new AbortController();
  try {
    swap((await load(url, { signal: searching.signal })).page, (part) => ["alert", "results"].includes(part.id));
    history.replaceState(null, "", url);
  } catch (error) {
    if (error.name !== "AbortError") toast(unreachable);
  }
}
on("input", "#search", debounced(search));
on("submit", "#search", (form, event) => {
  event.preventDefault();
  search(form);
});

on("keydown", "body", (_, event) => {
  const box = document.querySelector("#search [name=q]");
  if (event.key !== "/" || !box || event.target.matches("input:not([type=checkbox]), select, textarea")) return;
  event.preventDefault();
  box.focus();
});

// What was typed goes along to the editor.
on("click", "#new-link", (link) => {
  const typed = document.getElementById("f-url").value;
  link.search = typed ? new URLSearchParams({ url: typed }) : "";
});

function countChosen() {
  const boxes = [...document.querySelectorAll("#many [name=link]")];
  const chosen = boxes.filter((box) => box.checked).length;
  const all = document.getElementById("all");
  if (!all) return;
  all.checked = chosen === boxes.length;
  all.indeterminate = chosen > 0 && !all.checked;
  document.getElementById("chosen").textContent = `${chosen} selected`;
  const deleting = all.form.elements.action.value === "delete";
  all.form.dataset.confirm = deleting ? `Delete ${chosen} selected? Their codes can never be used again.` : "";
}
on("change", "#many", (form, event) => {
  if (event.target.id === "all") {
    for (const box of form.querySelectorAll("[name=link]")) box.checked = event.target.checked;
  }
  countChosen();
});
countChosen();

// The list of links: shortening and searching.
import { copy, debounced, on, renewToken, toast } from "./page.js";
import { load, Outdated, SessionEnded, swap } from "./parts.js";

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
  renewToken(form);
  history.replaceState(null, "", url);
  clearFilters();
  return document.querySelector("#made [data-copy]")?.dataset.copy;
}

on("submit", "#shorten", (form, event) => {
  event.preventDefault();
  copy(
    // Sent as a plain form, it is kept over the sign-in.
    shorten(form).catch((error) => (error instanceof SessionEnded ? form.submit() : toast(unreachable))),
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
    if (error.name !== "AbortError") toast(error instanceof Outdated ? error.message : unreachable);
  }
}
on("input", "#search", debounced(search));
on("submit", "#search", (form, event) => {
  event.preventDefault();
  search(form);
});

function clearFilters() {
  for (const filter of document.getElementById("search").elements) filter.value = "";
}
on("click", "#unfilter", (_, event) => {
  event.preventDefault();
  clearFilters();
  search(document.getElementById("search"));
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

// The ticks in the list of links, which outlast a search.
import { on } from "./page.js";

const boxes = () => [...document.querySelectorAll("#many [name=link]")];
let sent = new FormData();

function count() {
  const label = document.getElementById("chosen");
  if (!label) return;
  sent = new FormData(document.getElementById("many"));
  const shown = boxes().filter((box) => !box.hidden);
  const ticked = shown.filter((box) => box.checked).length;
  const total = sent.getAll("link").length;
  label.textContent = total > ticked ? `${total} selected, ${total - ticked} not shown` : `${total} selected`;
  const all = document.getElementById("all");
  if (!all) return;
  all.checked = ticked === shown.length;
  all.indeterminate = ticked > 0 && !all.checked;
}

on("input", "#many", (_, { target }) => {
  if (target.id === "all") {
    for (const box of boxes().filter((box) => !box.hidden)) box.checked = target.checked;
  }
  count();
});

on("click", "#untick", () => {
  for (const box of boxes()) box.checked = false;
  count();
});

on("swapped", "#results", () => {
  const form = document.getElementById("many");
  if (!sent.has("link") || !document.getElementById("chosen")) return count();
  for (const value of sent.getAll("link")) {
    const box = boxes().find((box) => box.value === value) ?? addUnseen(form, value);
    box.checked = true;
  }
  for (const name of ["action", "value"]) form.elements[name].value = sent.get(name);
  count();
});

function addUnseen(form, value) {
  const box = Object.assign(document.createElement("input"), { type: "checkbox", name: "link", value, hidden: true });
  form.append(box);
  return box;
}

count();

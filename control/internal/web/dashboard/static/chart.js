// The analytics page: the chart's values under the pointer or the arrow keys, the period, and the cards' tabs.
import { on, textElement } from "./page.js";

const points = () => [...document.querySelectorAll("#chart .point")];
let picked = -1;

function pick(index) {
  const tip = document.getElementById("tip");
  const point = points()[index];
  picked = point ? index : -1;
  document.querySelector(".picked")?.classList.remove("picked");
  if (!point) return tip.replaceChildren();
  point.classList.add("picked");
  const { label, clicks, before } = point.dataset;
  tip.replaceChildren(textElement("span", label), textElement("strong", clicks), textElement("span", before ? `Before: ${before}` : ""));

  const card = tip.parentElement.getBoundingClientRect();
  const dot = point.querySelector("circle").getBoundingClientRect();
  const right = dot.right - card.left + 10;
  const left = dot.left - card.left - 10 - tip.offsetWidth;
  tip.style.left = `${Math.max(4, right + tip.offsetWidth < card.width ? right : left)}px`;
  tip.style.top = `${dot.top - card.top - tip.offsetHeight / 2}px`;
}

on("pointerover", "#chart", (_, event) => pick(points().indexOf(event.target.closest(".point"))));
on("pointerout", "#chart", (_, event) => event.pointerType === "touch" || pick(-1));
on("focusout", "#chart", () => pick(-1));
on("swapped", "#chart", () => pick(picked));
on("keydown", "#chart", (_, event) => {
  const last = points().length - 1;
  const from = picked < 0 ? last + 1 : picked;
  const to = { ArrowLeft: Math.max(0, from - 1), ArrowRight: Math.min(last, from + 1), Home: 0, End: last, Escape: -1 }[event.key];
  if (to === undefined) return;
  event.preventDefault();
  pick(to);
});

on("change", "#range select", (select) => select.form.requestSubmit());

// A card keeps its tab while filters are added and removed.
function showTab(radio) {
  radio.checked = true;
  for (const panel of radio.closest(".ranking").querySelectorAll(".panel")) panel.hidden = panel.id !== `by-${radio.value}`;
}
const chosenTabs = () => [...document.querySelectorAll(".switch :checked")].map((radio) => radio.value);
on("change", ".switch input", (radio) => {
  showTab(radio);
  sessionStorage.setItem("tabs", chosenTabs().join());
});
for (const radio of document.querySelectorAll(".switch input")) {
  if (sessionStorage.getItem("tabs")?.split(",").includes(radio.value)) showTab(radio);
}

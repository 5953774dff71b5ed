// An SMS blast: every visit is the first click of a link that was made in bulk just before.
import execution from "k6/execution";
import { codeOf, destination, makeLinks, optionsFor, rate, seconds, steady, visit } from "./lib/pipit.js";

export const options = optionsFor({ recipients: steady("firstClick") });

export const setup = () => makeLinks(rate * (seconds + 1), `k6-blast-${Date.now()}`);

/** @param {import("./lib/pipit.js").Links} links */
export function firstClick(links) {
  const i = execution.scenario.iterationInTest;
  visit(codeOf(links, i), destination(i));
}

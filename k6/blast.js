// An SMS blast: every visit is the first click of a link that was made in bulk just before.
import execution from "k6/execution";
import { destination, makeLinks, optionsFor, rate, seconds, steady, visit } from "./lib/pipit.js";

export const options = optionsFor({ recipients: steady("firstClick") });

// Each visitor gets its own copy of what setup returns, and one string is far cheaper to copy than a list.
export function setup() {
  const codes = makeLinks(rate * (seconds + 1), `k6-blast-${Date.now()}`);
  const width = codes.reduce((most, code) => Math.max(most, code.length), 0);
  return { width, codes: codes.map((code) => code.padEnd(width)).join("") };
}

/** @param {{width: number, codes: string}} links */
export function firstClick({ width, codes }) {
  const i = execution.scenario.iterationInTest;
  visit(codes.slice(i * width, (i + 1) * width).trim(), destination(i));
}

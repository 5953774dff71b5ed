// The links that visitors follow are being retargeted. Each edit must reach the edge, and no visitor may go back to an older one.
import { check, sleep } from "k6";
import execution from "k6/execution";
import { call, codeOf, destination, follow, makeLinks, optionsFor, popular, steady } from "./lib/pipit.js";

export const options = optionsFor(
  { visitors: steady("visitEdited"), editors: steady("edit", 1 / 100) },
  { "http_req_duration{name:edit}": ["p(99)<50"] },
);

// Enough of them that two edits of one link are seconds apart.
export const setup = () => makeLinks(1000, `k6-edits-${Date.now()}`);

/** @type {Map<number, number>} the newest edit of each link that this visitor has seen */
const seen = new Map();

/** @param {import("./lib/pipit.js").Links} links */
export function visitEdited(links) {
  const i = popular(links);
  const answer = follow(codeOf(links, i));
  const location = answer.headers.Location || "";
  const edit = Number(location.slice(destination(i).length));
  check(answer, {
    "302 to one of the link's URLs": (r) => r.status === 302 && location.startsWith(destination(i)),
    "never an older one": () => edit >= (seen.get(i) || 0),
  });
  seen.set(i, edit);
}

/** @param {import("./lib/pipit.js").Links} links */
export function edit(links) {
  const turn = execution.scenario.iterationInTest;
  const i = turn % links.count;
  const url = destination(i) + (turn + 1);
  check(call("edit", "PATCH", `/v1/links/${codeOf(links, i)}`, { url }), { edited: (r) => r.status === 200 });
  sleep(0.1); // twice the 50 ms that are promised at p99
  check(follow(codeOf(links, i)), { "the edit has arrived": (r) => r.headers.Location === url });
}

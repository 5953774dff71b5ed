// A hundred redirects for each create. A new link must work at once.
import { check } from "k6";
import { call, makeLinks, optionsFor, steady, visit } from "./lib/pipit.js";

export { visitPopular } from "./lib/pipit.js";

export const options = optionsFor(
  { visitors: steady("visitPopular"), authors: steady("create", 1 / 100) },
  { "http_req_duration{name:create}": ["p(99)<50"] },
);

export const setup = () => makeLinks(1000);

export function create() {
  const url = `https://example.com/k6?new=${Math.random()}`;
  const answer = call("create", "POST", "/v1/links", { url, campaign: "k6-mix" });
  if (check(answer, { created: (r) => r.status === 201 })) {
    visit(answer.json("code"), url);
  }
}

// Visitors go on while a scanner guesses codes. Both come from one address here, and its hits
// outweigh its misses, so it is not banned and every guess costs the edge a confirmed 404.
import { check } from "k6";
import http from "k6/http";
import { follow, makeLinks, optionsFor, steady } from "./lib/pipit.js";

export { visitPopular } from "./lib/pipit.js";

export const options = optionsFor({ visitors: steady("visitPopular", 0.7), scanner: steady("guess", 0.3) });

export const setup = () => makeLinks(1000);

const refused = { tags: { name: "guess" }, responseCallback: http.expectedStatuses(404, 429) };

export function guess() {
  check(follow(`no-${Math.random().toString(36).slice(2)}`, refused), {
    "a guess leads nowhere": (r) => (r.status === 404 || r.status === 429) && !r.headers.Location,
  });
}

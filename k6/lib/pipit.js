// What the scenarios share. Aim any of them at an installation with:
//
//   PIPIT_URL=… PIPIT_API_KEY=… EDGE_URL=… RATE=2000 SECONDS=20 k6 run k6/redirects.js
//
// Their links are in campaigns whose names begin with "k6".
import { check, fail } from "k6";
import http from "k6/http";

export const rate = Number(__ENV.RATE || 2000);
export const seconds = Number(__ENV.SECONDS || 20);
const api = { Authorization: `Bearer ${__ENV.PIPIT_API_KEY}`, "Content-Type": "application/json" };
const browser = { "Accept-Language": "en-GB,en;q=0.9" };

/**
 * Calls an exported function at a fixed rate, however slow the answers are.
 * @param {string} exec
 * @param {number} share of RATE
 */
export function steady(exec, share = 1) {
  const own = Math.max(1, Math.round(rate * share));
  return {
    executor: "constant-arrival-rate",
    exec,
    rate: own,
    duration: `${seconds}s`,
    preAllocatedVUs: 10 + Math.ceil(own / 10),
  };
}

/**
 * @param {Record<string, object>} scenarios
 * @param {Record<string, string[]>} thresholds beyond those that all scenarios have
 */
export function optionsFor(scenarios, thresholds = {}) {
  return {
    scenarios,
    discardResponseBodies: true,
    setupTimeout: "10m",
    systemTags: ["name"],
    summaryTrendStats: ["med", "p(99)", "max"],
    userAgent:
      "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/126.0.0.0 Mobile Safari/537.36",
    thresholds: {
      "http_req_duration{name:redirect}": ["p(99)<10"],
      http_req_failed: ["rate==0"],
      checks: ["rate==1"],
      dropped_iterations: ["count==0"],
      ...thresholds,
    },
  };
}

/** @param {number} i */
export const destination = (i) => `https://example.com/k6?link=${i}&`;

/**
 * Makes links, or finds those of an earlier run with the same campaign.
 * @param {number} count
 * @param {string} campaign
 * @returns {string[]} their codes
 */
export function makeLinks(count, campaign = "k6") {
  const rows = Array.from({ length: count }, (_, i) =>
    JSON.stringify({ url: destination(i), campaign, external_id: `${i}` }),
  );
  const answer = http.post(`${__ENV.PIPIT_URL}/v1/links/bulk?brief=true`, rows.join("\n"), {
    headers: api,
    responseType: "text",
    timeout: "10m",
  });
  if (answer.status !== 200) {
    fail(`could not make the links: ${answer.status} ${answer.body}`);
  }
  return answer.body
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line).code || fail(`could not make a link: ${line}`));
}

/**
 * @param {string} name of the request in the thresholds
 * @param {string} method
 * @param {string} path
 * @param {object} body
 */
export function call(name, method, path, body) {
  return http.request(method, __ENV.PIPIT_URL + path, JSON.stringify(body), {
    headers: api,
    responseType: "text",
    tags: { name },
  });
}

/**
 * @param {string} code
 * @param {object} more parameters of the request
 */
export function follow(code, more = {}) {
  return http.get(`${__ENV.EDGE_URL}/${code}`, { redirects: 0, headers: browser, tags: { name: "redirect" }, ...more });
}

/**
 * Follows a link, which must lead to exactly the URL.
 * @param {string} code
 * @param {string} url
 */
export function visit(code, url) {
  check(follow(code), { "302 to the link's URL": (r) => r.status === 302 && r.headers.Location === url });
}

/**
 * Chooses one of some links, so that a few get most of the visits.
 * @param {string[]} codes
 */
export const popular = (codes) => Math.floor(codes.length ** Math.random()) - 1;

/** @param {string[]} codes */
export function visitPopular(codes) {
  const i = popular(codes);
  visit(codes[i], destination(i));
}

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
 * Links whose codes are the name and a number. k6 copies them for each visitor, so they are no list.
 * @typedef {{name: string, count: number}} Links
 */

/**
 * @param {Links} links
 * @param {number} i
 */
export const codeOf = (links, i) => `${links.name}-${i}`;

/**
 * Makes links, or finds those of an earlier run with the same name.
 * @param {number} count
 * @param {string} name of their campaign
 * @returns {Links}
 */
export function makeLinks(count, name = "k6") {
  const links = { name, count };
  const rows = Array.from({ length: count }, (_, i) =>
    JSON.stringify({ code: codeOf(links, i), url: destination(i), campaign: name }),
  );
  const answer = http.post(`${__ENV.PIPIT_URL}/v1/links/bulk?brief=true`, rows.join("\n"), {
    headers: api,
    responseType: "text",
    timeout: "10m",
  });
  const refused = answer.body.indexOf('"error"');
  if (answer.status !== 200 || refused >= 0) {
    fail(`could not make the links: ${answer.status} ${answer.body.slice(Math.max(0, refused)).slice(0, 300)}`);
  }
  return links;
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
 * @param {Links} links
 */
export const popular = (links) => Math.floor(links.count ** Math.random()) - 1;

/** @param {Links} links */
export function visitPopular(links) {
  const i = popular(links);
  visit(codeOf(links, i), destination(i));
}

// Holds a fixed rate of redirects, and checks where each one leads.
//
//   PIPIT_URL=… PIPIT_API_KEY=… EDGE_URL=… RATE=2000 DURATION=30s k6 run k6/redirects.js
//
// It makes its links in the campaign "k6", and uses the same ones in every run.
import { check, fail } from "k6";
import http from "k6/http";

const rate = Number(__ENV.RATE || 2000);
const linkCount = 1000;
const visit = {
  redirects: 0,
  tags: { name: "redirect" },
  headers: { "Accept-Language": "en-GB,en;q=0.9" },
};

export const options = {
  discardResponseBodies: true,
  systemTags: ["name", "scenario"],
  userAgent:
    "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/126.0.0.0 Mobile Safari/537.36",
  summaryTrendStats: ["med", "p(99)", "max"],
  scenarios: {
    redirects: {
      executor: "constant-arrival-rate",
      rate,
      duration: __ENV.DURATION || "30s",
      preAllocatedVUs: Math.ceil(rate / 10),
    },
  },
  thresholds: {
    "http_req_duration{name:redirect}": ["p(99)<10"],
    http_req_failed: ["rate==0"],
    checks: ["rate==1"],
    dropped_iterations: ["count==0"],
  },
};

const destination = (i) => `https://example.com/k6?link=${i}`;

export function setup() {
  const rows = Array.from({ length: linkCount }, (_, i) =>
    JSON.stringify({ url: destination(i), campaign: "k6", external_id: `${i}` }),
  );
  const answer = http.post(`${__ENV.PIPIT_URL}/v1/links/bulk?brief=true`, rows.join("\n"), {
    headers: { Authorization: `Bearer ${__ENV.PIPIT_API_KEY}` },
    responseType: "text",
  });
  if (answer.status !== 200) {
    fail(`could not make the links: ${answer.status} ${answer.body}`);
  }
  return answer.body
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line).code || fail(`could not make a link: ${line}`));
}

export default function (codes) {
  // A few links get most of the visits.
  const i = Math.floor(linkCount ** Math.random()) - 1;
  const answer = http.get(`${__ENV.EDGE_URL}/${codes[i]}`, visit);
  check(answer, {
    "302 to the link's URL": (r) => r.status === 302 && r.headers.Location === destination(i),
  });
}

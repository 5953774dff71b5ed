// What clients_test.go gives a script, which it runs beside the npm packages.
import assert from "node:assert/strict";
import process from "node:process";

export const { API_URL: apiUrl, API_KEY: apiKey, EDGE_URL: edgeUrl, OWN_DOMAIN: ownDomain, BROWSER: browser } = process.env;

// visit returns the Location that the edge gives an iPhone, or else the status.
export async function visit(path, headers = {}) {
  const answer = await fetch(edgeUrl + path, { redirect: "manual", headers: { "User-Agent": browser, ...headers } });
  await answer.arrayBuffer();
  return answer.headers.get("Location") ?? answer.status;
}

// eventually polls until read gives the wanted value. The minute is only an end to a hang.
export async function eventually(read, wanted) {
  for (const end = Date.now() + 60_000; ; await new Promise((resume) => setTimeout(resume, 25))) {
    const got = await read();
    try {
      return assert.deepEqual(got, wanted);
    } catch (difference) {
      if (Date.now() > end) throw difference;
    }
  }
}

import assert from "node:assert/strict";
import XHR from "xhr2";
import yourls from "yourls-api";
import { apiKey, apiUrl, eventually, visit } from "./setting.mjs";

// The client is written for browsers.
globalThis.XMLHttpRequest = XHR;

const connect = (signature, method) => yourls.connect(`${apiUrl}/yourls-api.php`, { signature }, { format: "json", method });
// whole resolves to the server's whole answer, and result to what the client makes of it.
const whole = (of, name, ...args) => new Promise((resolve) => of[name](...args, (_, answer) => resolve(answer)));
const result = (of, name, ...args) => new Promise((resolve) => of[name](...args, resolve));

for (const [index, method] of ["GET", "POST"].entries()) {
  connect(apiKey, method);
  const [keyword, url, title] = [`by-${method}`, `https://example.com/${method}?a=1&b=2;c#top`, "Fish & <chips> 鱼"];
  const made = await result(yourls, "shorten", url, { keyword, title });
  assert.deepEqual([made.url.keyword, made.url.url, made.title], [keyword, url, title]);
  for (const name of [keyword, made.shorturl]) {
    assert.deepEqual(await result(yourls.url(name), "expand"), { keyword, longurl: url, shorturl: made.shorturl });
  }
  for (let n = 0; n < 2 - index; n++) assert.equal(await visit(`/${keyword}`), url);
  await eventually(() => result(yourls.url(keyword), "stats"), { shorturl: made.shorturl, url, title, timestamp: made.url.date, ip: "", clicks: 2 - index });

  const taken = await whole(yourls, "shorten", "https://example.com/", keyword);
  assert.deepEqual([taken.status, taken.code, taken.statusCode], ["fail", "error:keyword", "400"]);
  assert.equal((await whole(yourls.url("no-such-keyword"), "expand")).errorCode, "404");
}

const listed = async (criteria) => (await result(yourls, "stats", criteria)).links.map((link) => link.shorturl.split("/").pop());
assert.deepEqual(await listed(5), ["by-GET", "by-POST"]);
assert.deepEqual(await listed({ filter: "last", limit: 5 }), ["by-POST", "by-GET"]);
assert.deepEqual(await listed({ filter: "top", limit: 1, start: 1 }), ["by-POST"]);
assert.deepEqual(await result(yourls.db, "stats"), { total_links: 2, total_clicks: 3 });
assert.match((await result(yourls, "version")).version, /^1\.\d+\.\d+$/);

// A deleted link keeps its clicks, and leaves the top list.
await fetch(`${apiUrl}/v1/links/by-GET`, { method: "DELETE", headers: { Authorization: `Bearer ${apiKey}` } });
assert.deepEqual(await listed(1), ["by-POST"]);

const bare = await result(yourls, "shorten", "https://example.com/bare");
assert.equal((await result(yourls, "shorten", "https://example.com/bare")).shorturl, bare.shorturl);

connect("wrong", "POST");
assert.equal((await whole(yourls, "version")).errorCode, "403");

import assert from "node:assert/strict";
import { writeFile } from "node:fs/promises";
import { generateSource } from "oazapfts";
import ts from "typescript";
import { apiKey, apiUrl, eventually, visit } from "./setting.mjs";

await writeFile("openapi.json", await (await fetch(`${apiUrl}/openapi.json`)).text());
await writeFile("pipit.mts", await generateSource("openapi.json", { optimistic: true }));

// The calls are compiled against the generated types, so they prove the document's schemas as well as its routes.
await writeFile(
  "calls.mts",
  `import * as pipit from "./pipit.mjs";
  export async function run(baseUrl: string, key: string) {
    Object.assign(pipit.defaults, { baseUrl, headers: { Authorization: "Bearer " + key } });
    const made = await pipit.createLink({ url: "https://example.com/first", title: "First", tags: ["generated"], max_clicks: 5 });
    await pipit.editLink(made.code, { url: "https://example.com/second", max_clicks: null });
    const { code, url, title, tags, max_clicks, version } = await pipit.getLink(made.code);
    return { code, limit: made.max_clicks, read: { url, title, tags, max_clicks, version } };
  }`,
);
const program = ts.createProgram(["calls.mts"], { strict: true, skipLibCheck: true, types: [], module: ts.ModuleKind.NodeNext, target: ts.ScriptTarget.ES2022 });
assert.deepEqual(ts.getPreEmitDiagnostics(program).map((fault) => ts.flattenDiagnosticMessageText(fault.messageText, "\n")), []);
program.emit();

const { run } = await import("./calls.mjs");
const { code, limit, read } = await run(apiUrl, apiKey);
assert.equal(limit, 5);
assert.deepEqual(read, { url: "https://example.com/second", title: "First", tags: ["generated"], max_clicks: null, version: 2 });
await eventually(() => visit(`/${code}`), read.url);

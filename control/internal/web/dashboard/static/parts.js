// Fetches a page again, and swaps in those of its [data-part] elements that have changed.
import { toast } from "./page.js";

const parts = (page) => [...page.querySelectorAll("[data-part]")];

// What the server last sent for each part, which scripts and the viewer may since have changed.
const sent = new Map(parts(document).map((part) => [part.id, part.innerHTML]));

/** Says why this page can no longer be brought up to date. */
export class Outdated extends Error {}

export class SessionEnded extends Outdated {
  message = "Your session has ended. Sign in again in another tab, or reload this page.";
}

/** Returns the page that a request ends at. */
export async function load(url, options) {
  const response = await fetch(url, options);
  if (response.status === 401 || new URL(response.url).pathname === "/sign-in") throw new SessionEnded();
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (response.ok && page.documentElement.dataset.workspace !== document.documentElement.dataset.workspace) {
    throw new Outdated("You have switched to another workspace in another tab. Reload this page.");
  }
  return { page, ok: response.ok, status: response.status, url: response.url };
}

export function swap(page, wanted = () => true) {
  for (const fresh of parts(page)) {
    const part = document.getElementById(fresh.id);
    if (!part || !wanted(part) || sent.get(part.id) === fresh.innerHTML) continue;
    sent.set(part.id, fresh.innerHTML);
    const stops = () => [...part.querySelectorAll("a, button")];
    const focused = stops().indexOf(document.activeElement);
    part.replaceChildren(...fresh.childNodes);
    stops()[focused]?.focus({ preventScroll: true });
    part.dispatchEvent(new Event("swapped", { bubbles: true }));
  }
}

/** Refreshes the page for as long as it has an element that asks for it, and is in view. */
export function keepFresh() {
  const pause = document.querySelector("[data-refresh]")?.dataset.refresh;
  if (!pause) return;
  setTimeout(async () => {
    if (!document.hidden) document.body.classList.toggle("stale", !(await refresh()));
    keepFresh();
  }, Number(pause));
}

async function refresh() {
  try {
    const { page, ok, status } = await load(location.href, { headers: { "Pipit-Refresh": "1" } });
    // The answer to a form may have no address of its own, and reloading it would send the form again.
    if (status === 404 && !new URLSearchParams(location.search).has("once")) location.reload();
    if (ok) swap(page);
    return ok;
  } catch (error) {
    if (error instanceof Outdated) toast(error.message);
    return false;
  }
}

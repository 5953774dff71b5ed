// Events, notices and the clipboard.

/** Calls handle(element, event) for the events that come from within an element that matches. */
export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
}

/** Returns a function that runs work once the calls have paused. */
export function debounced(work) {
  let timer;
  return (...given) => {
    clearTimeout(timer);
    timer = setTimeout(work, 150, ...given);
  };
}

export function textElement(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

export function toast(text) {
  const notice = textElement("p", text, "toast");
  document.getElementById("toasts").replaceChildren(notice);
  setTimeout(() => notice.remove(), 5000);
}

/** Makes what a form sends next a new request, though its values may be the same. */
export function renewToken(form) {
  const target = new URL(form.getAttribute("action"), location.href);
  target.searchParams.set("once", crypto.getRandomValues(new BigUint64Array(2)).join("-"));
  form.setAttribute("action", target);
}

// Without https there is no navigator.clipboard.
function copyByCommand(text) {
  const fill = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", fill);
  const copied = document.execCommand("copy");
  document.removeEventListener("copy", fill);
  return copied;
}

/** Copies a text, or the promise of one: Safari allows a write only while it handles the key press. */
export async function copy(promised, done = "Copied.") {
  const text = Promise.resolve(promised);
  let copied = true;
  try {
    const blob = text.then((value) => (value ? new Blob([value], { type: "text/plain" }) : Promise.reject()));
    blob.catch(() => {}); // with no text, the clipboard keeps what it has
    await navigator.clipboard.write([new ClipboardItem({ "text/plain": blob })]);
  } catch {
    copied = Boolean(await text) && copyByCommand(await text);
  }
  if (await text) toast(copied ? done : "The browser did not allow copying. Select the text and copy it.");
}

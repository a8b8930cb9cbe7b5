// Keeps the page up to date by changing only the nodes that differ, so focus, scroll and typed text stay.
// It also adds a few keys. Everything on the page works without it.
"use strict";

const POLL_MS = 1000;
const pulse = document.getElementById("pulse");
let shown = document.body.dataset.version;

function patch(node, fresh) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.nodeValue !== fresh.nodeValue) node.nodeValue = fresh.nodeValue;
    return;
  }
  if (node === pulse || node.isEqualNode(fresh)) return;
  for (const name of new Set([...node.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === node.getAttribute(name)) continue; // the reader opens and closes
    if (value === null) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
  patchChildren(node, fresh);
}

// A node with an id keeps to it; the others are matched in order. Moving a node would cost it its focus,
// so what has gone is removed first, and then little else has to move.
function patchChildren(parent, fresh) {
  const keyOf = (node) => `${node.nodeName}#${node.id ?? ""}`;
  const spare = new Map();
  for (const node of parent.childNodes) {
    if (!spare.has(keyOf(node))) spare.set(keyOf(node), []);
    spare.get(keyOf(node)).push(node);
  }
  const pairs = [...fresh.childNodes].map((wanted) => [spare.get(keyOf(wanted))?.shift(), wanted]);
  for (const node of [...spare.values()].flat()) node.remove();
  let place = parent.firstChild;
  for (const [node, wanted] of pairs) {
    if (node) patch(node, wanted);
    if (node === place) place = place.nextSibling;
    else if (node?.contains(document.activeElement)) {
      while (place !== node) place = sendBehind(place, node);
      place = node.nextSibling;
    } else parent.insertBefore(node ?? wanted, place);
  }
}

function sendBehind(node, fixed) {
  const next = node.nextSibling;
  fixed.after(node);
  return next;
}

// A line must not be replaced while it is being reworded.
const isLive = () => "live" in document.body.dataset && !document.querySelector(".edit[open]");

async function refresh() {
  const reply = await fetch(document.body.dataset.versionUrl);
  if (!reply.ok) throw new Error(reply.statusText);
  const version = await reply.text();
  if (version === shown || !isLive()) return;
  const page = new DOMParser().parseFromString(await (await fetch(location.href)).text(), "text/html");
  if (!page.body.dataset.version) throw new Error("not the page");
  if (!isLive()) return;
  patchChildren(document.body, page.body);
  document.title = page.title;
  shown = version;
}

function report(state, text) {
  if (pulse.dataset.state === state) return;
  pulse.dataset.state = state;
  pulse.textContent = text;
}

async function poll() {
  try {
    if (!document.hidden) await refresh();
    if (isLive()) report("live", "Live");
    else report("paused", "Paused");
  } catch {
    report("offline", "Offline");
  }
  setTimeout(poll, POLL_MS);
}

function cancel(editor) {
  editor.querySelector("form").reset();
  editor.open = false;
  editor.querySelector("summary").focus();
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.isComposing || event.ctrlKey || event.metaKey) return;
  if (key === "Escape" && target.closest(".edit[open]")) cancel(target.closest(".edit"));
  else if (key === "Enter" && !event.shiftKey && target.matches("textarea")) target.form.requestSubmit();
  else if (key === "/" && !target.matches("input, textarea")) {
    document.getElementById("query").focus();
    document.getElementById("query").select();
  } else return;
  event.preventDefault();
});

document.addEventListener("submit", (event) => {
  const editor = event.target.closest(".edit");
  const box = editor?.querySelector("textarea");
  if (editor && box.value === box.defaultValue) {
    event.preventDefault(); // saving it unchanged would make it a person's words, which learning never revises
    cancel(editor);
  } else if (event.target.method === "post") sessionStorage.setItem(location.pathname, scrollY);
});

// An action that leads back to its list leaves the reader where they were in it.
function keepPlace() {
  const place = sessionStorage.getItem(location.pathname);
  sessionStorage.clear();
  if (place && !location.hash) scrollTo(0, place);
}

document.addEventListener("click", (event) => {
  const button = event.target.closest("button, .edit > summary");
  if (!button) return;
  // The second click of a pair may land on the next page, where another line's button has taken the place.
  if (event.detail > 1) event.preventDefault();
  else if (button.type === "reset") cancel(button.closest(".edit"));
  else if (button.matches("summary")) {
    event.preventDefault();
    button.parentElement.open = true;
    const box = button.parentElement.querySelector("textarea");
    box.focus();
    box.setSelectionRange(box.value.length, box.value.length);
  }
});

poll();
keepPlace();

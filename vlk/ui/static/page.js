// Keeps the page up to date by changing only the nodes that differ, so focus, scroll and typed text stay.
// Everything else on the page works without it.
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
    if (value === node.getAttribute(name)) continue;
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

async function refresh() {
  const reply = await fetch(document.body.dataset.versionUrl);
  if (!reply.ok) throw new Error(reply.statusText);
  const version = await reply.text();
  if (version === shown || !("live" in document.body.dataset)) return;
  const page = new DOMParser().parseFromString(await (await fetch(location.href)).text(), "text/html");
  if (!page.body.dataset.version) throw new Error("not the page");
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
    if ("live" in document.body.dataset) report("live", "Live");
    else report("paused", "Paused");
  } catch {
    report("offline", "Offline");
  }
  setTimeout(poll, POLL_MS);
}

document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.matches("input")) return;
  event.preventDefault();
  const box = document.getElementById("query");
  box.focus();
  box.select();
});

poll();

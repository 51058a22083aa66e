// Pages work without this script. It localises times, sends forms in place, and keeps cards current.
"use strict";

const POLL_MILLISECONDS = 2000;
const PATIENCE = 20000;
const NOTICE_MILLISECONDS = 10000;
const title = document.title;

function localiseTimes(root) {
  const two = (number) => String(number).padStart(2, "0");
  for (const time of root.querySelectorAll("time")) {
    const at = new Date(time.dateTime);
    const day = [at.getFullYear(), at.getMonth() + 1, at.getDate()].map(two).join("-");
    const clock = [at.getHours(), at.getMinutes(), at.getSeconds()].map(two).join(":");
    time.title = time.textContent;
    time.textContent = `${day} ${clock}`;
  }
}

// A page's lasting address gets no cookie. Storage, unlike a cookie, belongs to one port.
function findSession() {
  const { root, folder, loggedIn } = document.body.dataset;
  const home = new URL(root || ".", location).pathname;
  const known = localStorage.getItem(home);
  if (loggedIn !== undefined) localStorage.setItem(home, folder);
  else if (known === folder) localStorage.removeItem(home);
  else if (known && !document.querySelector(".login [role=alert]")) {
    const wanted = document.querySelector(".login [name=next]")?.value;
    if (wanted) location.replace(`${home}${known}/${wanted}`);
  }
}

// A reason that has been typed outlasts a reload and a login.
const draftKey = (field) => `reason ${field.closest("[id]").id}`;

function restoreDrafts(root) {
  for (const field of root.querySelectorAll("[name=reason]")) {
    field.value = sessionStorage.getItem(draftKey(field)) ?? "";
  }
}

function showWaiting(count) {
  document.getElementById("waiting").textContent = count;
  document.title = count ? `(${count}) ${title}` : title;
}

function countSelected() {
  const output = document.getElementById("selected");
  if (output) output.textContent = document.querySelectorAll("[form=several]:checked").length;
}

async function fetchPage(address, options) {
  const response = await fetch(address, { ...options, signal: AbortSignal.timeout(PATIENCE) });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  localiseTimes(page);
  return page;
}

// A card that no longer waits keeps its place and size, so that no other slides under the pointer.
function update(card, fresh) {
  card.querySelector(".state").replaceWith(fresh.querySelector(".state").cloneNode(true));
  if (card.dataset.state === fresh.dataset.state) return;
  if ("reloads" in card.dataset) location.reload();
  card.dataset.state = fresh.dataset.state;
  for (const control of card.querySelectorAll("fieldset, [form=several]")) {
    control.disabled = true;
    control.checked = false;
  }
}

async function refresh() {
  const idsOf = (...states) =>
    [...document.querySelectorAll("#requests[data-id], #requests [data-id]")]
      .filter((card) => states.includes(card.dataset.state))
      .map((card) => card.dataset.id);
  const grows = "grows" in list.dataset;
  const query = new URLSearchParams(grows ? location.search : "only=requests");
  query.set("shown", [...idsOf("pending", "in_doubt"), ...idsOf("approved", "running").slice(-50)].join(" "));
  const news = await fetchPage(`news?${query}`);
  showWaiting(news.getElementById("waiting").textContent);
  for (const fresh of news.getElementById("watched").children) {
    for (const card of document.querySelectorAll(`[data-id="${CSS.escape(fresh.dataset.id)}"]`)) {
      if (!card.closest("#recent")) update(card, fresh);
    }
  }
  countSelected();
  if (grows) grow(news);
}

function grow(news) {
  const [tally, recent] = ["tally", "recent"].map((id) => document.getElementById(id));
  for (const [index, fresh] of [...news.getElementById("tally").children].entries()) {
    tally.children[index].className = fresh.className;
    tally.children[index].firstElementChild.textContent = fresh.firstElementChild.textContent;
  }
  // New cards push down what is below them, and so they wait while it is pointed at.
  if (matchMedia("(hover: hover)").matches && recent.matches(":hover")) return;
  restoreDrafts(news);
  for (const fresh of [...news.getElementById("requests").children]) {
    const old = document.getElementById(fresh.id);
    if (old?.dataset.state === fresh.dataset.state) continue;
    old?.removeAttribute("id"); // A server that is down once more gets a second card.
    old?.removeAttribute("data-id");
    list.append(fresh);
  }
  const fresh = news.getElementById("recent");
  if (recent.dataset.version !== fresh.dataset.version) recent.replaceWith(fresh);
}

function showOffline(isOffline) {
  document.getElementById("offline").hidden = !isOffline;
  for (const part of document.querySelectorAll("main form[data-in-place] button, #several button")) {
    part.disabled = isOffline;
  }
}

// One at a time, so that an older answer never overwrites a newer.
let refreshing = Promise.resolve();
function refreshInTurn() {
  refreshing = refreshing.then(refresh).then(() => showOffline(false), () => showOffline(true));
  return refreshing;
}

let clearing;
async function send(event) {
  const form = event.target;
  if (!("inPlace" in form.dataset)) return;
  event.preventDefault();
  const body = new URLSearchParams(new FormData(form, event.submitter));
  const page = await fetchPage(form.getAttribute("action"), { method: "POST", body }).catch(() => null);
  const answer = page?.getElementById("answer");
  if (!answer) return showOffline(true);
  const said = document.getElementById("said");
  said.replaceChildren(answer);
  clearTimeout(clearing);
  clearing = setTimeout(() => said.replaceChildren(), NOTICE_MILLISECONDS);
  const reason = form.querySelector("[name=reason]");
  if (reason && answer.role === "status") {
    sessionStorage.removeItem(draftKey(reason));
    if (form.id === "several") reason.value = "";
  }
  if (answer.role === "status") {
    form.closest("fieldset")?.setAttribute("disabled", "");
    // A table is not redrawn while it is pointed at, so its row is told here.
    const { done } = event.submitter?.dataset ?? {};
    if (done) form.closest("tr")?.querySelector(".state").replaceChildren(done);
  }
  await refreshInTurn();
}

async function keepCurrent() {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
    await refreshInTurn();
  }
}

localiseTimes(document);
findSession();
document.querySelector("[name=zone]")?.form.addEventListener("submit", ({ target }) => {
  const day = target.elements.from.value || target.elements.to.value;
  target.elements.zone.value = day && new Date(`${day}T00:00`).getTimezoneOffset();
});
const list = document.getElementById("requests");
if (list) {
  restoreDrafts(document);
  document.addEventListener("submit", send);
  const said = document.getElementById("said");
  said.addEventListener("click", () => said.replaceChildren());
  document.addEventListener("input", ({ target }) => {
    if (target.name === "reason") sessionStorage.setItem(draftKey(target), target.value);
    countSelected();
  });
  const selectAll = document.getElementById("select-all");
  selectAll?.removeAttribute("hidden");
  selectAll?.addEventListener("click", () => {
    const boxes = [...document.querySelectorAll("[form=several]:enabled")];
    const isChecked = !boxes.every((box) => box.checked);
    for (const box of boxes) box.checked = isChecked;
    countSelected();
  });
  showWaiting(document.getElementById("waiting").textContent);
  keepCurrent();
}

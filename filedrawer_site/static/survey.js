// Saves as the expert types, and says so when it cannot. The page works without this.
const form = document.querySelector("form[data-autosave]");
if (form) {
  const status = document.getElementById("saving");
  const grid = form.querySelector(".grid");
  let timer;
  let queue = Promise.resolve();
  let unsaved = false;
  let leaving = false;

  const say = (text, failed) => {
    if (status.textContent !== text) status.textContent = text;
    status.classList.toggle("failed", failed);
  };

  async function send() {
    const body = new URLSearchParams(new FormData(form));
    body.set("autosave", "1");
    body.delete("resolve"); // Only pressing Continue settles a mismatch.
    unsaved = false;
    try {
      const response = await fetch(location.href, { method: "POST", body, keepalive: true, signal: AbortSignal.timeout(15000) });
      if (response.status === 404 || response.redirected) {
        say("Not saved: this page no longer applies. Press Continue.", true);
        return true;
      }
      const reply = await response.json();
      say(reply.message, !reply.saved);
      if (grid && reply.summary) document.getElementById("tally").textContent = reply.summary;
      return true;
    } catch {
      unsaved = true;
      say("Not saved: no connection. Keep this page open, and we will keep trying.", true);
      clearTimeout(timer);
      timer = setTimeout(save, 3000);
      return false;
    }
  }

  // One request at a time, so that an older one can never overwrite a newer.
  function save() {
    clearTimeout(timer);
    return (queue = queue.then(send));
  }

  function count() {
    const boxes = [...grid.querySelectorAll("input")];
    const placed = boxes.reduce((sum, box) => sum + (Number(box.value.replace(",", ".")) || 0), 0);
    document.getElementById("running").textContent = `${+placed.toFixed(2)} of ${+grid.dataset.total} placed`;
  }

  form.addEventListener("input", ({ target }) => {
    const row = target.closest(".chance");
    if (row && target.type === "checkbox" && target.checked) row.querySelector(".number").value = "";
    if (row && target.type === "text") row.querySelector("[type=checkbox]").checked = false;
    if (grid) count();
    if (!status.classList.contains("failed")) say("", false);
    unsaved = true;
    clearTimeout(timer);
    timer = setTimeout(save, 700);
  });

  // With no connection, submitting would replace the page, and what was typed, with the browser's error.
  form.addEventListener("submit", async (event) => {
    if (leaving) return;
    event.preventDefault();
    if (await save()) {
      leaving = true;
      form.requestSubmit(event.submitter);
      leaving = false;
    }
  });

  document.addEventListener("visibilitychange", () => unsaved && save());
  addEventListener("online", () => unsaved && save());
  addEventListener("beforeunload", (event) => unsaved && status.classList.contains("failed") && event.preventDefault());
  if (grid) count();
}

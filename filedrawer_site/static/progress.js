// Shows each model as it finishes, and the report at the end.
async function watch() {
  const live = document.getElementById("live");
  try {
    const { progress } = await (await fetch(live.dataset.address)).json();
    if (progress !== live.dataset.progress) {
      const page = new DOMParser().parseFromString(await (await fetch(location.href)).text(), "text/html");
      const fresh = page.querySelector("#live[data-active]");
      if (!fresh) return location.reload();
      live.replaceWith(fresh);
    }
  } catch {
    live.querySelector("[role=status]").textContent = "The server cannot be reached. Trying again.";
    live.dataset.progress = "";
  }
  setTimeout(watch, 300);
}
watch();

// One cursor for all charts and the track. The page is complete without it.
const charts = document.querySelector("[data-span]");
if (charts) {
  const span = Number(charts.dataset.span);
  const here = charts.querySelector(".here");
  const points = here ? JSON.parse(here.parentNode.dataset.points) : [];
  const clock = document.body.appendChild(document.createElement("div"));
  clock.className = "clock";
  clock.hidden = true;

  document.addEventListener("pointermove", ({ target, clientX, clientY }) => {
    const plot = target.closest(".plot");
    const finding = target.closest("[data-time]");
    clock.hidden = !plot;
    if (!plot && !finding) return;
    const box = plot?.getBoundingClientRect();
    const time = plot ? ((clientX - box.left) / box.width) * span : Number(finding.dataset.time);
    charts.style.setProperty("--cursor", `${(100 * time) / span}%`);
    charts.style.setProperty("--pointing", 0.6);
    clock.textContent = `${time.toFixed(1)} s`;
    Object.assign(clock.style, { left: `${clientX}px`, top: `${clientY}px` });
    const point = points.find(([at]) => at >= time) ?? points.at(-1);
    here?.setAttribute("cx", point[1]);
    here?.setAttribute("cy", point[2]);
  });
}

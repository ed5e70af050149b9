// Follows the pointer over the plots: it reads out their values, and shows the place on the map.
const steps = JSON.parse(document.getElementById("cursor").textContent);
const plots = document.getElementById("plots");
const car = document.getElementById("car");

function show(event) {
  const box = plots.querySelector(".area").getBoundingClientRect();
  const share = Math.min(Math.max((event.clientX - box.left) / box.width, 0), 1);
  const index = Math.round(share * (steps.time.length - 1));
  plots.style.setProperty("--cursor", `${100 * share}%`);
  plots.classList.add("pointing");
  for (const output of plots.querySelectorAll("output")) {
    output.textContent = steps[output.name][index] ?? "–";
  }
  if (car) {
    car.hidden = steps.x[index] === null;
    car.style.left = `${steps.x[index]}%`;
    car.style.top = `${steps.y[index]}%`;
  }
}

plots.addEventListener("pointermove", show);
plots.addEventListener("pointerdown", show);
addEventListener("beforeprint", () => {
  for (const details of document.querySelectorAll("details")) details.open = true;
});

// A game's own pictures are too few to play in real time.
const FILM_FRAMES_A_SECOND = 8;

function film(replay, steps) {
  const picture = replay.querySelector("img");
  const last = steps.length - 1;
  const draw = (frame) => {
    picture.style.objectPosition = `0 ${100 * frame / last}%`;
    return `step ${steps[frame]} of ${steps[last]}`;
  };
  return [FILM_FRAMES_A_SECOND, draw];
}

function cart(replay, frames) {
  const [firstStep, stepSeconds, limit] = ["firstStep", "stepSeconds", "limit"].map((key) => +replay.dataset[key]);
  const set = (part, name, value) => replay.querySelector(part).setAttribute(name, value);
  const across = (frame) => 1000 * frame / (frames.length - 1);
  const widest = Math.max(limit, 1, ...frames.map(([, tilt]) => Math.abs(tilt)));
  const up = (tilt) => 36 - 30 * tilt / widest;

  set("polyline", "points", frames.map(([, tilt], frame) => [across(frame), up(tilt)]).join(" "));
  set(".timeline .push", "d", `M0 86${frames.map(([, , push], frame) => `H${across(frame)}V${86 - 11 * push}`).join("")}z`);
  if (limit) set(".timeline .limit", "d", `M0 ${up(limit)}h1000M0 ${up(-limit)}h1000`);
  replay.querySelector(".timeline").hidden = false;

  const side = (value) => (value < 0 ? "left" : "right");
  const draw = (frame) => {
    const [x, tilt, push] = frames[frame];
    const way = Math.sign(push);
    set(".moving .cart", "transform", `translate(${x})`);
    set(".moving .pole", "transform", `rotate(${tilt})`);
    set(".moving .push", "transform", `translate(${18 * way}) scale(${way * (1 + Math.abs(push)) / 2} 1)`);
    set(".cursor", "transform", `translate(${across(frame)})`);
    const lean = `${Math.abs(tilt).toFixed(1)}°${tilt ? ` ${side(tilt)}` : ""}`;
    return `${((firstStep + frame) * stepSeconds).toFixed(2)} s, ${lean}${push ? `, push ${side(push)}` : ""}`;
  };
  return [1 / stepSeconds, draw];
}

for (const replay of document.querySelectorAll(".replay")) {
  const frames = JSON.parse(replay.dataset.frames);
  const last = frames.length - 1;
  if (last < 1) continue;
  const [framesASecond, draw] = (replay.dataset.stepSeconds ? cart : film)(replay, frames);
  const [slider, button, speed, now] = ["input", ".play", "select", ".now"].map((part) => replay.querySelector(part));
  let request = null;

  const show = (frame) => {
    slider.value = frame;
    now.textContent = draw(slider.valueAsNumber);
    slider.setAttribute("aria-valuetext", now.textContent);
  };
  const goTo = (frame) => {
    cancelAnimationFrame(request);
    request = null;
    button.textContent = "Play";
    replay.classList.add("started");
    show(frame);
  };
  const play = () => {
    let place = slider.valueAsNumber % last;
    let before = performance.now();
    const advance = () => {
      const time = performance.now();
      place += (time - before) / 1000 * framesASecond * speed.value;
      before = time;
      if (place >= last) return goTo(last);
      show(Math.floor(place));
      request = requestAnimationFrame(advance);
    };
    goTo(place);
    button.textContent = "Pause";
    advance();
  };

  show(last);
  replay.querySelector(".player").hidden = false;
  button.onclick = () => (request ? goTo(slider.valueAsNumber) : play());
  slider.oninput = () => goTo(slider.valueAsNumber);
  for (const stepper of replay.querySelectorAll("[data-step]")) {
    stepper.onclick = () => goTo(slider.valueAsNumber + Number(stepper.dataset.step));
  }
  // It plays once, when it comes into view, unless the reader wants no motion.
  const watcher = new IntersectionObserver((entries) => {
    if (!entries.some((entry) => entry.isIntersecting)) return;
    watcher.disconnect();
    if (!replay.classList.contains("started")) play();
  }, { threshold: 0.6 });
  if (!matchMedia("(prefers-reduced-motion: reduce)").matches) watcher.observe(replay);
}

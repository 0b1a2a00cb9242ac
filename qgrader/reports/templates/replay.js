for (const replay of document.querySelectorAll(".replay")) {
  const frames = JSON.parse(replay.dataset.frames);
  const seconds = Number(replay.dataset.seconds);
  const last = frames.length - 1;
  const cart = replay.querySelector(".moving .cart");
  const controls = replay.querySelector(".controls");
  const [button, slider, clock] = controls.children;
  let request = null;

  const show = (frame) => {
    const [x, tilt] = frames[frame];
    replay.classList.add("started");
    cart.setAttribute("transform", `translate(${x})`);
    cart.lastElementChild.setAttribute("transform", `rotate(${tilt})`);
    slider.value = frame;
    clock.textContent = `${(seconds * frame / last).toFixed(2)} s`;
  };
  const pause = () => {
    cancelAnimationFrame(request);
    request = null;
    button.textContent = "Play";
  };
  const play = () => {
    const from = slider.valueAsNumber % last;
    const start = performance.now();
    const advance = () => {
      const frame = Math.min(from + Math.floor((performance.now() - start) / 1000 / seconds * last), last);
      show(frame);
      if (frame < last) request = requestAnimationFrame(advance);
      else pause();
    };
    button.textContent = "Pause";
    request = requestAnimationFrame(advance);
  };

  if (!last || !seconds) continue;
  controls.hidden = false;
  button.onclick = () => (request ? pause() : play());
  slider.oninput = () => {
    pause();
    show(slider.valueAsNumber);
  };
  // It plays once, when it comes into view, unless the reader wants no motion.
  const watcher = new IntersectionObserver((entries) => {
    if (!entries.some((entry) => entry.isIntersecting)) return;
    watcher.disconnect();
    if (!replay.classList.contains("started") && !request) play();
  }, { threshold: 0.6 });
  if (!matchMedia("(prefers-reduced-motion: reduce)").matches) watcher.observe(replay);
}

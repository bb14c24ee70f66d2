(() => {
  const stop = document.getElementById("stop");
  const show = () => {
    const frame = `[data-frame="${stop.value}"]`;
    document.getElementById("shown-frame").textContent = `[data-frame]:not(${frame}) { display: none; }`;
    stop.setAttribute("aria-valuetext", document.querySelector(`.readout ${frame}`).dataset.name);
  };
  stop.addEventListener("input", show);
  stop.parentElement.hidden = false;
  show();
})();

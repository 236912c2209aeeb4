// Zoom and pan, by wheel, pinch, drag and keys.
import { select, useLayoutEffect, useRef, useState, zoom, zoomIdentity } from "./vendor/libraries.js";

const MARGIN = 12;
const STRIP_ASPECT = 3;
const KEY_STEP = 60;
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

/** The whole picture; of a tall strip, its top at a readable width. */
function fitted({ clientWidth, clientHeight }, [width, height]) {
  const shown = height > STRIP_ASPECT * width ? width : height;
  const k = Math.max(1e-3, Math.min((clientWidth - 2 * MARGIN) / width, (clientHeight - 2 * MARGIN) / shown));
  return zoomIdentity
    .translate((clientWidth - k * width) / 2, Math.max(MARGIN, (clientHeight - k * height) / 2))
    .scale(k);
}

/** `dragPans()` says whether one finger or the main button moves the picture, and does not draw. */
export function useViewport(stage, size, dragPans) {
  const [transform, setTransform] = useState(zoomIdentity);
  const own = useRef({ behaviour: zoom(), moved: false }).current;
  const call = (method, ...values) => select(stage.current).call(own.behaviour[method], ...values);
  const fit = () => {
    call("transform", fitted(stage.current, size));
    own.moved = false;
  };
  own.dragPans = dragPans;
  useLayoutEffect(() => {
    const whole = Math.min(stage.current.clientWidth / size[0], stage.current.clientHeight / size[1]);
    own.behaviour
      .touchable(true)
      .scaleExtent([whole / 2, Math.max(32, 16 * whole)])
      .filter((event) => event.type === "wheel" || event.button > 0 || event.touches?.length > 1 || own.dragPans())
      .on("zoom", (event) => {
        own.moved = true;
        setTransform(event.transform);
      });
    select(stage.current).call(own.behaviour).on("dblclick.zoom", null);
    fit();
    const observer = new ResizeObserver(() => (own.moved ? setTransform((now) => now.scale(1)) : fit()));
    observer.observe(stage.current);
    return () => observer.disconnect();
  }, size);

  function onKeyDown(event) {
    if (ARROWS[event.key]) call("translateBy", ...ARROWS[event.key].map((way) => (way * KEY_STEP) / transform.k));
    else if ("+=-".includes(event.key)) call("scaleBy", event.key === "-" ? 1 / 1.5 : 1.5);
    else if (event.key === "0") fit();
    else return;
    event.preventDefault();
  }
  return { transform, fit, onKeyDown, scaleBy: (factor) => call("scaleBy", factor) };
}

// `npm run vendor` bundles these into static/vendor, so that the page asks nothing of any other host.
export { select } from "d3-selection";
export { zoom, zoomIdentity } from "d3-zoom";
export { html } from "htm/preact";
export * as idb from "idb-keyval";
export { render } from "preact";
export { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";

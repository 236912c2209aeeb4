// What a tab's work asks of its tool. A control that is off sends nothing.

export const modeOf = (tab, work) => tab.modes[work.mode] ?? tab.modes[0];
export const controlsOf = (mode) => [...mode.controls, ...mode.more];

export function chosen(mode, work, name) {
  const value = work.values[mode.tool]?.[name];
  return value === undefined ? (controlsOf(mode).find((each) => each.name === name)?.default ?? null) : value;
}

/** Why the control is off, if it is. */
export function whyOff(mode, work, control) {
  const holds = ({ name, values }) => (values ? values.includes(chosen(mode, work, name)) : chosen(mode, work, name));
  return control.off.find(holds)?.why;
}

export const brushesOf = (mode, work) =>
  mode.brushes.filter((each) => !whyOff(mode, work, each)).map(({ name }) => name);
export const withValues = (mode, work, values) => ({
  ...work.values,
  // Changes to inks mean nothing once the inks are others.
  [mode.tool]: { ...work.values[mode.tool], ...("colors" in values && { recolor: null }), ...values },
});

export function strokesOn(layers, strokes) {
  const own = strokes.map((stroke) => ({ ...stroke, layers: stroke.layers.filter((name) => layers.includes(name)) }));
  return own.filter((stroke) => stroke.layers.length);
}

/** Without its id, so that two can be compared. */
export function orderOf(tab, work) {
  const mode = modeOf(tab, work);
  const brushes = brushesOf(mode, work);
  const names = [
    ...controlsOf(mode)
      .filter((each) => !whyOff(mode, work, each))
      .map(({ name }) => name),
    ...brushes,
  ];
  const values = Object.fromEntries(
    names.map((name) => [name, chosen(mode, work, name)]).filter(([, v]) => v !== null),
  );
  if (brushes.includes("region")) {
    values.region = work.regions.map(({ box, prompt }) => `${box.map((n) => +n.toFixed(2))}=${prompt}`);
  }
  if (work.image?.page > 1) values.page = work.image.page;
  return { tool: mode.tool, image: work.image?.file ?? null, values, strokes: strokesOn(brushes, work.strokes) };
}

export const sameOrder = (tab, first, second) =>
  JSON.stringify(orderOf(tab, first)) === JSON.stringify(orderOf(tab, second));

/** An error in the page's own words. */
export function messageOf(mode, error) {
  const control = [...controlsOf(mode), ...mode.brushes].find(({ name }) => name === error.option);
  const text = control ? `${control.label}: ${error.message}` : error.message;
  return {
    text: error.status === "incomplete" ? text.replace(/^.*?: /, "") : text,
    option: error.option,
    isError: true,
  };
}

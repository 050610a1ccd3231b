// Takes a panel and its frames through Grafana's own transformations, overrides, units and colours.
// One request and one answer a line, as JSON.
const readline = require("node:readline");
const { JSDOM } = require("jsdom");

const { window } = new JSDOM("", { url: "http://localhost/" });
for (const name of ["window", "document", "localStorage", "navigator"]) {
  Object.defineProperty(globalThis, name, { value: name === "window" ? window : window[name] });
}
const grafana = require("@grafana/data");
const { lastValueFrom } = require("rxjs");

// Grafana only warns of a field or matcher that it cannot find.
console.warn = (message) => {
  throw new Error(message);
};

// The server fills these registries when it starts.
const transformers = [...new Set(Object.values(grafana.standardTransformers))];
grafana.standardTransformersRegistry.setInit(() =>
  transformers.map((one) => ({ id: one.id, name: one.name, transformation: () => one })),
);
const STANDARD = ["displayName", "unit", "decimals", "noValue", "mappings", "thresholds", "color", "links"];
const CUSTOM = [
  ...["cellOptions", "wrapText", "width", "minWidth"],
  ...["drawStyle", "pointSize", "showPoints", "lineWidth", "fillBelowTo", "fillOpacity", "hideFrom"],
];
const property = (path, isCustom) => ({
  id: isCustom ? `custom.${path}` : path,
  name: path,
  path,
  isCustom,
  process: path === "displayName" ? grafana.displayNameOverrideProcessor : (value) => value,
  settings: { expandTemplateVars: true },
  shouldApply: () => true,
});
const properties = new grafana.FieldConfigOptionsRegistry(() => [
  ...STANDARD.map((path) => property(path, false)),
  ...CUSTOM.map((path) => property(path, true)),
]);

function requireKnown(panel) {
  // Either would be skipped in silence.
  panel.transformations?.forEach(({ id }) => grafana.standardTransformersRegistry.get(id));
  panel.fieldConfig.overrides.forEach((rule) => rule.properties.forEach(({ id }) => properties.get(id)));
}

// As on loading a dashboard: JSON has no infinity for the lowest threshold.
const withInfinity = (key, value) =>
  key === "steps" ? value.map((step) => ({ ...step, value: step.value ?? -Infinity })) : value;

function cell(field, value) {
  const shown = field.display(value);
  const filled = field.config.custom?.cellOptions?.type === "color-background";
  const clear = shown.color === "#00000000";
  const text = grafana.formattedValueToString(shown).trim();
  return { value: value ?? null, text, fill: filled && !clear ? shown.color : null };
}

// A gauge turns each row into a bar with a title.
function asGauge(panel, data, theme) {
  const options = { data, theme, ...panel.options, fieldConfig: panel.fieldConfig, replaceVariables: (text) => text };
  return grafana.getFieldDisplayValues(options).map(({ display }) => ({
    name: display.title,
    text: grafana.formattedValueToString(display),
  }));
}

async function show({ panel, frames, mode }) {
  const theme = grafana.createTheme({ colors: { mode } });
  requireKnown(panel);
  const input = frames.map((frame) => grafana.createDataFrame(frame));
  const transformed = await lastValueFrom(grafana.transformDataFrame(panel.transformations ?? [], input));
  const data = grafana.applyFieldOverrides({
    data: transformed,
    fieldConfig: panel.fieldConfig,
    fieldConfigRegistry: properties,
    replaceVariables: (text, scope) => text.replace("${__field.name}", scope.__dataContext.value.field.name),
    theme,
    timeZone: "utc",
  });
  if (panel.type === "bargauge") {
    return asGauge(panel, data, theme);
  }
  return data.map((frame) =>
    frame.fields.map((field) => ({
      name: grafana.getFieldDisplayName(field, frame, data),
      colour: grafana.getFieldSeriesColor(field, theme).color,
      config: field.config,
      cells: field.values.map((value) => cell(field, value)),
    })),
  );
}

(async () => {
  for await (const line of readline.createInterface({ input: process.stdin })) {
    const request = JSON.parse(line, withInfinity);
    const answer = "escape" in request ? grafana.escapeRegex(request.escape) : await show(request);
    process.stdout.write(JSON.stringify(answer) + "\n");
  }
})();

// Calls and refusals over time. Pointing at a bar, or the arrow keys, read it out.

import { $, count, el } from "./dom.js";

const chart = $("chart");
const radios = [...$("span").elements];
let data;
let picked = null;
let settled = false;

const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const total = (span) => sum(span.calls) + sum(span.refusals);
const chosen = () => data.spans[radios.findIndex((radio) => radio.checked)];

export function showChart(latest) {
  data = latest;
  // Until a person chooses: the shortest period that holds most of today, or the month after a quiet day.
  if (!settled) {
    const [, , day, month] = data.spans.map(total);
    radios[day ? data.spans.findIndex((span) => total(span) > day / 2) : month ? 3 : 2].checked = true;
    settled = !data.counting && month > 0;
  }
  draw();
}

function label(span, bar) {
  const time = new Date(new Date(span.start).getTime() + bar * span.seconds * 1000);
  if (span.name === "month") return time.toLocaleDateString([], { month: "short", day: "numeric" });
  return time.toLocaleTimeString([], { timeStyle: span.name === "minute" ? "medium" : "short", hourCycle: "h23" });
}

function draw() {
  const span = chosen();
  const bars = span.calls.length;
  const most = Math.max(...span.calls, ...span.refusals);
  const column = (tone, n) => {
    const node = el(`i.${tone}`);
    node.style.height = n ? `max(2px, ${(100 * n) / most}%)` : "0";
    return node;
  };
  chart.replaceChildren(
    ...span.calls.map((calls, i) => el(i === picked ? "div.bar.picked" : "div.bar", column("info", calls), column("bad", span.refusals[i]))),
    most ? el("span.note", count(most)) : el("p.empty", el("strong", `Nothing in the last ${span.name}`), "MCP calls and refusals are counted here."),
  );
  $("axis").replaceChildren(...[label(span, 0), label(span, bars / 2), "now"].map((text) => el("span", text)));

  const [calls, refusals] = [span.calls, span.refusals].map((series) => series[picked] ?? sum(series));
  const when = picked === null ? `in the last ${span.name}` : `from ${label(span, picked)}`;
  const figure = (tone, n, noun) => el(`span.${tone}`, el("b", count(n)), n === 1 ? noun : `${noun}s`);
  $("legend").replaceChildren(
    figure("info", calls, "MCP call"), figure("bad", refusals, "refusal"),
    el("span.note", data.problem ?? (data.counting ? "still counting…" : when)),
  );
  Object.assign(chart, { ariaValueMax: bars - 1, ariaValueNow: picked ?? bars - 1, ariaValueText: `${calls} calls and ${refusals} refusals ${when}` });
}

function pick(bar) {
  if (!data) return;
  const next = bar === null ? null : Math.max(0, Math.min(bar, chosen().calls.length - 1));
  if (next === picked) return;
  picked = next;
  draw();
}

// Not onchange: a person may choose the very period that was guessed. The arrow keys click too.
$("span").onclick = () => {
  settled = true;
  if (data) draw();
};
chart.onpointermove = (event) => {
  const box = chart.getBoundingClientRect();
  if (data) pick(Math.floor(((event.clientX - box.left) / box.width) * chosen().calls.length));
};
chart.onpointerleave = chart.onblur = () => pick(null);
chart.onkeydown = (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (step) pick(picked === null ? Infinity : picked + step);
};

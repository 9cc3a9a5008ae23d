import {
  BarController,
  BarElement,
  CategoryScale,
  Chart,
  Legend,
  LinearScale,
  LineController,
  LineElement,
  type Plugin,
  PointElement,
  ScatterController,
  Tooltip,
  type TooltipItem,
} from 'chart.js';
import { formatDollars, formatInterval } from '../../../src/results/format-numbers.ts';
import { formatList, formatPercent, pluralize } from '../../../src/util/text.ts';
import type { RunView } from '../data.ts';
import { byId, formatWhole, pickColour, runs, timeline } from './shared.ts';

Chart.register(
  BarController,
  BarElement,
  CategoryScale,
  Legend,
  LinearScale,
  LineController,
  LineElement,
  PointElement,
  ScatterController,
  Tooltip,
);

// The browser tests read what was plotted through this.
Object.assign(globalThis, { Chart });

const SHAPES = ['circle', 'rectRot', 'triangle', 'rect'];
const dark = matchMedia('(prefers-color-scheme: dark)');

/** Why its accuracy cannot be set beside the others' as it stands. */
function findCaveat({ n_errors, partial, selection }: RunView): string {
  return n_errors > 0 ? pluralize(n_errors, 'error') : partial ? 'unfinished' : selection;
}

function labelRun(run: RunView): string {
  return findCaveat(run) ? `${shorten(run.name)} (${findCaveat(run)})` : shorten(run.name);
}

/** Its interval, up to where it would be if every error were right. */
function spanAccuracy({ accuracy_ci95: [low, high], n_errors, n }: RunView): [number, number] {
  return [low, Math.min(1, high + n_errors / (n || 1))];
}

const styleDot = (index: number): object => ({
  label: labelRun(runs[index] as RunView),
  backgroundColor: pickColour(index),
  borderColor: pickColour(index),
  pointStyle: SHAPES[index % SHAPES.length],
  pointRadius: 6,
  pointHoverRadius: 8,
  clip: false,
});

/** The charts span every interval, so that none makes noise look like a gap. */
function accuracyAxis(plotted = runs): object {
  const ends = plotted.flatMap(spanAccuracy);
  return {
    type: 'linear',
    min: Math.floor(Math.min(...ends) * 10) / 10,
    max: Math.ceil(Math.max(...ends) * 10) / 10,
    ticks: { format: { style: 'percent', minimumFractionDigits: 0 }, stepSize: 0.1 },
  };
}

function createTooltip(findRun: (item: TooltipItem<'bar'>) => RunView | undefined): object {
  const label = (item: TooltipItem<'bar'>): string[] => {
    const { accuracy, accuracy_ci95, tokens, answerCost, commit } = findRun(item) as RunView;
    return [
      labelRun(findRun(item) as RunView),
      `${formatPercent(accuracy)} (${formatInterval(accuracy_ci95)})`,
      answerCost !== null && `${formatDollars(answerCost)} an answer`,
      tokens !== null && `${formatWhole(tokens)} tokens an answer`,
      commit !== null && `commit ${commit.slice(0, 7)}`,
    ].filter((line) => line !== false);
  };
  return { callbacks: { title: () => '', label } };
}

const LEGEND = { position: 'bottom', labels: { usePointStyle: true, boxHeight: 7 } } as const;
const DOLLAR_TICKS = { callback: (value: number | string) => formatDollars(Number(value)), maxTicksLimit: 6 };

/** Cuts the middle out of a long name, since names differ at their start or their end. */
function shorten(name: string): string {
  return name.length > 48 ? `${name.slice(0, 23)}…${name.slice(-23)}` : name;
}

function drawIntervalChart(): { destroy(): void } {
  const bars = {
    data: runs.map(spanAccuracy),
    backgroundColor: runs.map((_, index) => `${pickColour(index)}66`),
    barThickness: 6,
    borderRadius: 3,
    borderSkipped: false,
  };
  const dots = runs.map(({ name, accuracy, n_errors }, index) => ({
    ...styleDot(index),
    type: 'scatter',
    // With errors, nobody knows where on its bar the accuracy lies.
    data: n_errors > 0 ? [] : [{ x: accuracy, y: name }],
  }));
  return new Chart(byId<HTMLCanvasElement>('intervals'), {
    type: 'bar',
    data: { labels: runs.map(({ name }) => name), datasets: [...dots, bars] as (typeof bars)[] },
    options: {
      indexAxis: 'y',
      scales: {
        x: accuracyAxis(),
        y: {
          type: 'category',
          grid: { display: false },
          // Each name stands above its bar, where a phone too has room for it.
          ticks: {
            mirror: true,
            labelOffset: -14,
            z: 1,
            autoSkip: false,
            callback: (_, index) => labelRun(runs[index] as RunView),
          },
        },
      },
      plugins: {
        legend: { display: false },
        tooltip: createTooltip(({ datasetIndex, dataIndex }) => runs[datasetIndex] ?? runs[dataIndex]),
      },
    },
  });
}

/** Writes each run's name beside its dot, unless that would cover another name. The legend has them all. */
const DOT_LABELS: Plugin = {
  id: 'dot-labels',
  afterDatasetsDraw(chart) {
    const { ctx, chartArea } = chart;
    const taken: { left: number; right: number; y: number }[] = [];
    Object.assign(ctx, { fillStyle: Chart.defaults.color, textAlign: 'left', textBaseline: 'middle' });
    for (const [index, run] of runs.entries()) {
      const [dot] = chart.isDatasetVisible(index) ? chart.getDatasetMeta(index).data : [];
      if (!dot) continue;
      const { width } = ctx.measureText(labelRun(run));
      const left = dot.x + 10 + width > chartArea.right ? dot.x - 10 - width : dot.x + 10;
      if (
        left < chartArea.left ||
        taken.some((box) => Math.abs(box.y - dot.y) < 12 && box.left < left + width && left < box.right)
      )
        continue;
      taken.push({ left, right: left + width, y: dot.y });
      ctx.fillText(labelRun(run), left, dot.y);
    }
  },
};

function drawHistoryChart(id: string, read: (run: RunView) => number | null, y: object): { destroy(): void } {
  const { commits, lines } = timeline;
  const findRun = (line: number, commit: number): RunView | undefined =>
    runs[lines[line]?.points[commit]?.run ?? -1];
  const datasets = lines.map(({ name, points }) => ({
    ...styleDot(points.findLast(Boolean)?.run ?? 0),
    label: shorten(name),
    pointRadius: 4,
    spanGaps: true,
    segment: {
      borderColor: ({ p1DataIndex }: { p1DataIndex: number }) =>
        points.slice(p1DataIndex).find(Boolean)?.isBreak ? 'transparent' : undefined,
    },
    data: points.map((point) => point && read(runs[point.run] as RunView)),
  }));
  return new Chart(byId<HTMLCanvasElement>(id), {
    type: 'line',
    data: { labels: commits.map(([commit, day]) => [commit.slice(0, 7), day.slice(5)]), datasets },
    options: {
      scales: { x: { offset: true }, y },
      plugins: {
        legend: LEGEND,
        tooltip: createTooltip(({ datasetIndex, dataIndex }) => findRun(datasetIndex, dataIndex)),
      },
    },
  });
}

function drawHistory(): { destroy(): void }[] {
  if (timeline.commits.length < 2) return [];
  const plotted = timeline.lines.flatMap(({ points }) =>
    points.flatMap((point) => runs[point?.run ?? -1] ?? []),
  );
  return [
    drawHistoryChart('accuracy-history', ({ accuracy }) => accuracy, accuracyAxis(plotted)),
    drawHistoryChart('cost-history', ({ answerCost }) => answerCost, {
      beginAtZero: true,
      ticks: DOLLAR_TICKS,
    }),
  ];
}

/** Tokens stand in for dollars when too few runs have a price to compare, or all are free. */
const priced = runs.filter(({ answerCost }) => answerCost !== null);
const inDollars = priced.length >= Math.min(2, runs.length) && priced.some(({ answerCost }) => answerCost);
const readCost = (run: RunView): number | null => (inDollars ? run.answerCost : run.tokens);

function drawCostChart(): { destroy(): void } {
  const datasets = runs.map((run, index) => ({
    ...styleDot(index),
    data: readCost(run) === null || run.n_errors > 0 ? [] : [{ x: readCost(run), y: run.accuracy }],
  }));
  const title = { display: true, text: `${inDollars ? 'Cost' : 'Tokens'} per answer` };
  return new Chart(byId<HTMLCanvasElement>('cost'), {
    type: 'scatter',
    data: { datasets },
    plugins: [DOT_LABELS],
    options: {
      scales: {
        x: { beginAtZero: true, grace: '5%', title, ticks: inDollars ? DOLLAR_TICKS : {} },
        y: accuracyAxis(),
      },
      plugins: {
        legend: LEGEND,
        tooltip: createTooltip(({ datasetIndex }) => runs[datasetIndex]),
      },
    },
  });
}

let charts: { destroy(): void }[] = [];

function drawCharts(): void {
  for (const chart of charts) chart.destroy();
  const { color, fontFamily } = getComputedStyle(document.body);
  Object.assign(Chart.defaults, {
    color,
    borderColor: '#8883',
    animation: false,
    maintainAspectRatio: false,
    locale: 'en-US',
  });
  Chart.defaults.font.family = fontFamily;
  charts = [drawIntervalChart(), drawCostChart(), ...drawHistory()];
}

const uncounted = runs.filter((run) => readCost(run) === null).map(({ name }) => name);
const leftOut = timeline.leftOut.map(([place, reason]) => `${runs[place]?.name} (${reason})`);
byId('cost-title').append(inDollars ? 'cost' : 'tokens');
if (runs.some(({ n_errors }) => n_errors > 0)) {
  byId('intervals-note').append(
    ' A run with errors has no dot, and its bar allows for all of them being right.',
  );
  byId('cost-note').append(' So are runs with errors.');
}
if (uncounted.length > 0)
  byId('cost-note').append(
    ` No ${inDollars ? 'cost is known' : 'token counts'} for ${uncounted.join(', ')}.`,
  );
if (leftOut.length > 0) byId('history-note').append(` Left out: ${formatList(leftOut)}.`);
byId('history').hidden = timeline.commits.length < 2;
document.body.style.setProperty('--runs', String(runs.length));
drawCharts();
dark.addEventListener('change', drawCharts);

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
import { formatPercent } from '../../../src/util/text.ts';
import type { RunView } from '../data.ts';
import { byId, formatWhole, pickColour, runs } from './shared.ts';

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

const styleDot = (index: number): object => ({
  label: runs[index]?.name,
  backgroundColor: pickColour(index),
  borderColor: pickColour(index),
  pointStyle: SHAPES[index % SHAPES.length],
  pointRadius: 6,
  pointHoverRadius: 8,
  clip: false,
});

/** Both charts span every interval, so that neither makes noise look like a gap. */
function accuracyAxis(): object {
  const ends = runs.flatMap(({ accuracy_ci95 }) => accuracy_ci95);
  return {
    type: 'linear',
    min: Math.floor(Math.min(...ends) * 10) / 10,
    max: Math.ceil(Math.max(...ends) * 10) / 10,
    ticks: { format: { style: 'percent', minimumFractionDigits: 0 }, stepSize: 0.1 },
  };
}

function createTooltip(findRun: (item: TooltipItem<'bar'>) => RunView | undefined): object {
  const label = (item: TooltipItem<'bar'>): string => {
    const { name, accuracy, accuracy_ci95, tokens } = findRun(item) as RunView;
    return `${name}: ${formatPercent(accuracy)} (${formatInterval(accuracy_ci95)})${tokens ? `, ${formatWhole(tokens)} tokens` : ''}`;
  };
  return { callbacks: { title: () => '', label } };
}

/** A long name is told from the others by its start or its end. */
function shorten(name: string): string {
  return name.length > 34 ? `${name.slice(0, 16)}…${name.slice(-15)}` : name;
}

function drawIntervalChart(): { destroy(): void } {
  const bars = {
    data: runs.map(({ accuracy_ci95 }) => accuracy_ci95),
    backgroundColor: runs.map((_, index) => `${pickColour(index)}66`),
    barThickness: 6,
    borderRadius: 3,
    borderSkipped: false,
  };
  const dots = runs.map(({ name, accuracy }, index) => ({
    ...styleDot(index),
    type: 'scatter',
    data: [{ x: accuracy, y: name }],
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
          ticks: { autoSkip: false, callback: (_, index) => shorten(runs[index]?.name ?? '') },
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
    for (const [index, { name }] of runs.entries()) {
      const [dot] = chart.isDatasetVisible(index) ? chart.getDatasetMeta(index).data : [];
      if (!dot) continue;
      const { width } = ctx.measureText(shorten(name));
      const left = dot.x + 10 + width > chartArea.right ? dot.x - 10 - width : dot.x + 10;
      if (taken.some((box) => Math.abs(box.y - dot.y) < 12 && box.left < left + width && left < box.right))
        continue;
      taken.push({ left, right: left + width, y: dot.y });
      ctx.fillText(shorten(name), left, dot.y);
    }
  },
};

const dated = runs
  .filter(({ commit, createdAt }) => commit && createdAt)
  .sort((a, b) => String(a.createdAt).localeCompare(String(b.createdAt)));
const commits = [...new Set(dated.map(({ commit }) => commit))];

/** A line for each model and topology. Of several runs at one commit, the last counts. */
function drawHistoryChart(id: string, read: (run: RunView) => number | null, y: object): { destroy(): void } {
  const datasets = [...new Set(dated.map(({ series }) => series))].map((series, index) => {
    const points = commits.map((commit) =>
      dated.findLast((run) => run.commit === commit && run.series === series),
    );
    return {
      ...styleDot(index),
      label: series,
      pointRadius: 4,
      spanGaps: true,
      data: points.map((run) => (run ? read(run) : null)),
    };
  });
  const labels = commits.map((commit) => [
    String(commit).slice(0, 7),
    String(dated.find((run) => run.commit === commit)?.createdAt).slice(0, 10),
  ]);
  return new Chart(byId<HTMLCanvasElement>(id), {
    type: 'line',
    data: { labels, datasets },
    options: {
      scales: { x: { offset: true }, y },
      plugins: { legend: { position: 'bottom', labels: { usePointStyle: true, boxHeight: 7 } } },
    },
  });
}

function drawHistory(): { destroy(): void }[] {
  if (commits.length < 2) return [];
  const dollars = { beginAtZero: true, ticks: { callback: (value: number) => formatDollars(value) } };
  return [
    drawHistoryChart(
      'accuracy-history',
      ({ accuracy, n_errors, partial }) => (n_errors > 0 || partial ? null : accuracy),
      accuracyAxis(),
    ),
    drawHistoryChart(
      'cost-history',
      ({ cost, n, n_errors }) => (cost === null ? null : cost / (n - n_errors || 1)),
      dollars,
    ),
  ];
}

function drawCostChart(): { destroy(): void } {
  const datasets = runs.map(({ tokens, accuracy }, index) => ({
    ...styleDot(index),
    data: tokens ? [{ x: tokens, y: accuracy }] : [],
  }));
  return new Chart(byId<HTMLCanvasElement>('cost'), {
    type: 'scatter',
    data: { datasets },
    plugins: [DOT_LABELS],
    options: {
      scales: {
        x: { beginAtZero: true, grace: '5%', title: { display: true, text: 'Tokens per answer' } },
        y: accuracyAxis(),
      },
      plugins: {
        legend: { position: 'bottom', labels: { usePointStyle: true, boxHeight: 7 } },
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

const uncounted = runs.filter(({ tokens }) => !tokens).map(({ name }) => name);
if (uncounted.length > 0) byId('cost-note').append(` No token counts for ${uncounted.join(', ')}.`);
byId('history').hidden = commits.length < 2;
document.body.style.setProperty('--runs', String(runs.length));
drawCharts();
dark.addEventListener('change', drawCharts);

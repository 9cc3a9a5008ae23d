import { byId, colourOf, percent, range, runs, whole } from './shared.js';

const { Chart } = globalThis;
const SHAPES = ['circle', 'rectRot', 'triangle', 'rect'];
const dark = matchMedia('(prefers-color-scheme: dark)');

const dotOf = (index) => ({
  label: runs[index].name,
  backgroundColor: colourOf(index),
  borderColor: colourOf(index),
  pointStyle: SHAPES[index % SHAPES.length],
  pointRadius: 6,
  pointHoverRadius: 8,
  clip: false,
});

/** Both charts span every interval, so that neither makes noise look like a gap. */
function accuracyAxis() {
  const ends = runs.flatMap(({ accuracy_ci95 }) => accuracy_ci95);
  return {
    type: 'linear',
    min: Math.floor(Math.min(...ends) * 10) / 10,
    max: Math.ceil(Math.max(...ends) * 10) / 10,
    ticks: { format: { style: 'percent', minimumFractionDigits: 0 }, stepSize: 0.1 },
  };
}

function tooltipFor(runOf) {
  const label = (item) => {
    const { name, accuracy, accuracy_ci95, tokens } = runOf(item);
    return `${name}: ${percent(accuracy)} (${range(accuracy_ci95)})${tokens ? `, ${whole(tokens)} tokens` : ''}`;
  };
  return { callbacks: { title: () => '', label } };
}

function intervalChart() {
  const bars = {
    data: runs.map(({ accuracy_ci95 }) => accuracy_ci95),
    backgroundColor: runs.map((_, index) => `${colourOf(index)}66`),
    barThickness: 6,
    borderRadius: 3,
    borderSkipped: false,
  };
  const dots = runs.map(({ name, accuracy }, index) => ({
    ...dotOf(index),
    type: 'scatter',
    data: [{ x: accuracy, y: name }],
  }));
  return new Chart(byId('intervals'), {
    type: 'bar',
    data: { labels: runs.map(({ name }) => name), datasets: [...dots, bars] },
    options: {
      indexAxis: 'y',
      scales: {
        x: accuracyAxis(),
        y: { type: 'category', grid: { display: false }, ticks: { autoSkip: false } },
      },
      plugins: {
        legend: { display: false },
        tooltip: tooltipFor(({ datasetIndex, dataIndex }) => runs[datasetIndex] ?? runs[dataIndex]),
      },
    },
  });
}

function costChart() {
  const datasets = runs.map(({ tokens, accuracy }, index) => ({
    ...dotOf(index),
    data: tokens ? [{ x: tokens, y: accuracy }] : [],
  }));
  return new Chart(byId('cost'), {
    type: 'scatter',
    data: { datasets },
    options: {
      scales: {
        x: { beginAtZero: true, grace: '5%', title: { display: true, text: 'Tokens per answer' } },
        y: accuracyAxis(),
      },
      plugins: {
        legend: { position: 'bottom', labels: { usePointStyle: true, boxHeight: 7 } },
        tooltip: tooltipFor(({ datasetIndex }) => runs[datasetIndex]),
      },
    },
  });
}

let charts = [];

function drawCharts() {
  for (const chart of charts) chart.destroy();
  const { color, fontFamily } = getComputedStyle(document.body);
  Chart.defaults.set({
    color,
    borderColor: '#8883',
    animation: false,
    maintainAspectRatio: false,
    locale: 'en-US',
  });
  Chart.defaults.font.family = fontFamily;
  charts = [intervalChart(), costChart()];
}

const uncounted = runs.filter(({ tokens }) => !tokens).map(({ name }) => name);
if (uncounted.length > 0) byId('cost-note').append(` No token counts for ${uncounted.join(', ')}.`);
document.body.style.setProperty('--runs', runs.length);
drawCharts();
dark.addEventListener('change', drawCharts);

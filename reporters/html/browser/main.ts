import './tables.ts';
import './comparison.ts';
import './charts.ts';
import './grid.ts';

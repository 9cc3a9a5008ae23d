import './tables.ts';
import './charts.ts';
import './grid.ts';

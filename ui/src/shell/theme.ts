import { Store } from '../api/store';
import { remember, remembered } from './preferences';

export type Theme = 'system' | 'light' | 'dark';

export const theme = new Store(remembered<Theme>('theme', ['system', 'light', 'dark']));

export function applyTheme() {
  document.documentElement.dataset.theme = theme.get();
}

export function setTheme(next: Theme) {
  theme.set(next);
  remember('theme', next);
  applyTheme();
}

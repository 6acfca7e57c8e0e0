import type { KeyboardEvent } from 'react';

/** Moves the focus among the descendants that match, by two arrow keys, Home and End. Returns where it went. */
export function moveFocus(event: KeyboardEvent<HTMLElement>, selector: string, back: string, forth: string) {
  const all = [...event.currentTarget.querySelectorAll<HTMLElement>(selector)];
  const at = all.findIndex((element) => element === document.activeElement);
  const index = { [back]: at - 1, [forth]: (at + 1) % all.length, Home: 0, End: -1 }[event.key];
  if (index === undefined) return undefined;
  event.preventDefault();
  const next = all.at(index);
  next?.focus();
  return next;
}

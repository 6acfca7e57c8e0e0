/** Choices that this browser keeps. Storage may be forbidden or full, and then they last as long as the page. */

/** The first of `choices` is the default. */
export function remembered<T extends string>(name: string, choices: readonly [T, ...T[]]): T {
  try {
    const stored = localStorage.getItem(`headway.${name}`);
    return choices.find((choice) => choice === stored) ?? choices[0];
  } catch {
    return choices[0];
  }
}

export function remember(name: string, choice: string) {
  try {
    localStorage.setItem(`headway.${name}`, choice);
  } catch {
    // See above.
  }
}

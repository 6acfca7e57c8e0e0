import { useLayoutEffect, useRef, type RefObject } from 'react';

/**
 * Shows the answer to a new question from its top. It may come after the keyboard has gone on into the list, where that
 * must then stay. Returns the handlers for the scroller.
 */
export function useNewAnswer(scroller: RefObject<HTMLElement | null>, question: string, isTopDrawn: boolean) {
  const hasKeyboard = useRef(false);
  const isOnItsWayUp = useRef(false);
  useLayoutEffect(() => {
    scroller.current?.scrollTo({ top: 0 });
    isOnItsWayUp.current = true;
  }, [scroller, question]);
  useLayoutEffect(() => {
    if (!isOnItsWayUp.current || !isTopDrawn) return;
    isOnItsWayUp.current = false;
    if (hasKeyboard.current && document.activeElement === document.body) {
      scroller.current?.querySelector<HTMLElement>('.item-name')?.focus({ preventScroll: true });
    }
  }, [scroller, question, isTopDrawn]);
  // React reports no blur for a row that it removes.
  return { onFocus: () => (hasKeyboard.current = true), onBlur: () => (hasKeyboard.current = false) };
}

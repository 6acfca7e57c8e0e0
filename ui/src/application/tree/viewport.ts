/** Pans by scrolling or dragging, and zooms by buttons, keys or Ctrl and the wheel. */

import { useEffect, useEffectEvent, useLayoutEffect, useRef, useState, type PointerEvent } from 'react';
import { flushSync } from 'react-dom';

export const ZOOM = { least: 0.3, most: 1.5, step: 1.2 };
/** A graph opens at a size that shows all its columns, unless that is too small to read. */
const LEAST_AT_FIRST = 0.85;
/** The band that is drawn moves in steps of this many pixels, so most frames of a scroll render nothing. */
const BAND_STEP = 300;

export function useViewport(content: { width: number; height: number }) {
  const ref = useRef<HTMLDivElement>(null);
  const [size, setSize] = useState({ width: 0, height: 0 });
  const [step, setStep] = useState(0);
  const [chosen, choose] = useState<number>();
  const grip = useRef<{ x: number; y: number }>(undefined);
  const scale = chosen ?? (size.width ? Math.max(LEAST_AT_FIRST, Math.min(1, size.width / content.width)) : 1);

  /** The point `at` of the window stays where it is. */
  const zoomTo = (wanted: number, at = { x: 0, y: size.height / 2 }) => {
    const element = ref.current;
    if (!element) return;
    const next = Math.max(ZOOM.least, Math.min(ZOOM.most, wanted));
    const [left, top] = [(element.scrollLeft + at.x) / scale, (element.scrollTop + at.y) / scale];
    flushSync(() => choose(next));
    element.scrollTo(left * next - at.x, top * next - at.y);
  };
  const onWheel = useEffectEvent((event: WheelEvent, { left, top }: DOMRect) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoomTo(scale * Math.exp(-Math.max(-20, Math.min(20, event.deltaY)) / 100), {
      x: event.clientX - left,
      y: event.clientY - top,
    });
  });
  useLayoutEffect(() => {
    const element = ref.current;
    if (!element) return;
    // With the scroll bars, whose coming and going would otherwise change the scale, and so on for ever.
    const measure = () => setSize({ width: element.offsetWidth - 12, height: element.offsetHeight });
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    measure();
    return () => observer.disconnect();
  }, []);
  useEffect(() => {
    const element = ref.current;
    const listener = (event: WheelEvent) => element && onWheel(event, element.getBoundingClientRect());
    // React's own listener is passive, and could not keep the browser from zooming the page.
    element?.addEventListener('wheel', listener, { passive: false });
    return () => element?.removeEventListener('wheel', listener);
  }, []);

  const handlers = {
    onScroll: () => setStep(Math.floor((ref.current?.scrollTop ?? 0) / BAND_STEP)),
    onPointerDown: ({
      currentTarget: element,
      target,
      pointerId,
      pointerType,
      button,
      clientX,
      clientY,
    }: PointerEvent<HTMLElement>) => {
      const isOnScrollBar =
        clientX - element.getBoundingClientRect().left > element.clientWidth ||
        clientY - element.getBoundingClientRect().top > element.clientHeight;
      if (pointerType !== 'mouse' || button !== 0 || isOnScrollBar || (target as Element).closest('[data-card]'))
        return;
      grip.current = { x: clientX + element.scrollLeft, y: clientY + element.scrollTop };
      element.setPointerCapture(pointerId);
    },
    onPointerMove: (event: PointerEvent<HTMLElement>) => {
      if (grip.current) event.currentTarget.scrollTo(grip.current.x - event.clientX, grip.current.y - event.clientY);
    },
    onLostPointerCapture: () => (grip.current = undefined),
  };
  const band = { top: ((step - 1) * BAND_STEP) / scale, bottom: ((step + 2) * BAND_STEP + size.height) / scale };
  const fit = () => zoomTo(Math.min(1, size.width / content.width, size.height / content.height), { x: 0, y: 0 });
  return { ref, scale, band, handlers, zoomTo, fit };
}

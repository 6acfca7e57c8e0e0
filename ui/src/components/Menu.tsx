import { Check, type LucideIcon } from 'lucide-react';
import { useId, useLayoutEffect, useRef, useState, type KeyboardEvent } from 'react';
import { Button, type ButtonProps } from './Button';
import { moveFocus } from './focus';
import './Menu.css';

export interface MenuItem {
  label: string;
  run: () => void;
  icon?: LucideIcon;
  danger?: boolean;
  disabled?: boolean;
  /** Makes it one of a choice. */
  checked?: boolean;
  /** Draws a line above it. */
  separated?: boolean;
}

const MARGIN = 8;

function place(menu: HTMLElement, anchor: DOMRect) {
  const { offsetWidth: width, offsetHeight: height } = menu;
  const fitsBelow = anchor.bottom + height + MARGIN < innerHeight;
  menu.style.top = `${Math.max(MARGIN, fitsBelow ? anchor.bottom + 4 : anchor.top - height - 4)}px`;
  menu.style.left = `${Math.max(MARGIN, anchor.left + width + MARGIN < innerWidth ? anchor.left : anchor.right - width)}px`;
}

/** A button that opens a menu. Items that are `false` are left out, and so is a menu without any. */
export function Menu({ items, ...button }: ButtonProps & { items: (MenuItem | false | undefined)[] }) {
  const id = useId();
  const anchor = useRef<HTMLButtonElement>(null);
  const menu = useRef<HTMLDivElement>(null);
  const [isOpen, setOpen] = useState(false);
  const shown = items.filter((item) => !!item);

  useLayoutEffect(() => {
    if (!isOpen || !menu.current || !anchor.current) return;
    place(menu.current, anchor.current.getBoundingClientRect());
    menu.current.querySelector<HTMLElement>('button:enabled')?.focus();
  }, [isOpen, shown.length]);

  const close = () => {
    menu.current?.hidePopover();
    anchor.current?.focus();
  };
  const onKeyDown = (event: KeyboardEvent<HTMLElement>) => {
    if (event.key === 'Tab') close();
    else moveFocus(event, 'button:enabled', 'ArrowUp', 'ArrowDown');
  };

  if (shown.length === 0) return null;
  return (
    <>
      <Button ref={anchor} popoverTarget={id} aria-haspopup="menu" aria-expanded={isOpen} {...button} />
      <div
        ref={menu}
        id={id}
        popover="auto"
        role="menu"
        className="menu"
        onToggle={(event) => setOpen(event.newState === 'open')}
        onKeyDown={onKeyDown}
      >
        {isOpen &&
          shown.map(({ label, run, icon: Icon, danger, disabled, checked, separated }) => (
            <button
              key={label}
              type="button"
              role={checked === undefined ? 'menuitem' : 'menuitemradio'}
              aria-checked={checked}
              tabIndex={-1}
              disabled={disabled}
              data-danger={danger || undefined}
              data-separated={separated || undefined}
              onClick={() => {
                close();
                run();
              }}
            >
              {Icon && <Icon />}
              <span className="spacer">{label}</span>
              {checked && <Check />}
            </button>
          ))}
      </div>
    </>
  );
}

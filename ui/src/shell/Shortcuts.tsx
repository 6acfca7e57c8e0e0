import { Search } from 'lucide-react';
import { useEffect, useState } from 'react';
import { createPortal } from 'react-dom';
import { Button } from '../components/Button';
import { Palette } from './Palette';

const MODIFIER = navigator.userAgent.includes('Mac') ? '⌘' : 'Ctrl';

/** The keys that work on every page, and the button that tells of them. */
export function Shortcuts() {
  const [isOpen, setOpen] = useState(false);
  useEffect(() => {
    const onKeyDown = (event: KeyboardEvent) => {
      const hasModifier = event.ctrlKey || event.metaKey;
      const isTyping =
        event.target instanceof Element && event.target.matches('input:not([type=checkbox]), textarea, select');
      if (document.querySelector('dialog[open]')) return;
      if (event.key === 'k' && hasModifier) {
        event.preventDefault();
        setOpen(true);
      } else if (event.key === '/' && !hasModifier && !isTyping) {
        event.preventDefault();
        const search = [...document.querySelectorAll<HTMLElement>('.search input')].at(-1);
        if (search) search.focus();
        else setOpen(true);
      }
    };
    addEventListener('keydown', onKeyDown);
    return () => removeEventListener('keydown', onKeyDown);
  }, []);
  return (
    <>
      <Button
        className="palette-button"
        icon={Search}
        aria-label="Go to"
        aria-keyshortcuts="Control+K Meta+K"
        onClick={() => setOpen(true)}
      >
        <span className="spacer">Go to</span>
        <kbd aria-hidden>{MODIFIER} K</kbd>
      </Button>
      {/* Not in the top bar, whose colours it would take. */}
      {isOpen && createPortal(<Palette onClose={() => setOpen(false)} />, document.body)}
    </>
  );
}

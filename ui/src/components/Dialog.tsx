import { X } from 'lucide-react';
import { useId, useLayoutEffect, useRef, type ReactNode } from 'react';
import { Button } from './Button';
import { ErrorNote } from './States';
import './Dialog.css';

interface Props {
  title: string;
  description?: ReactNode;
  size?: 'wide';
  onClose: () => void;
  /** The main button. Enter in a field presses it. */
  submit?: { label: string; run: () => void; danger?: boolean; busy?: boolean; disabled?: boolean };
  /** Why the last submit failed. */
  error?: unknown;
  /** What submitting would destroy. It stays in sight while the rest scrolls. */
  stakes?: ReactNode;
  /** Goes at the left of the buttons. */
  footer?: ReactNode;
  children?: ReactNode;
}

/** The ref of a <dialog> that is open while it is mounted. It starts at `[data-autofocus]`, or else its first field. */
export function useModal() {
  const ref = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    const find = (selector: string) => dialog?.querySelector<HTMLElement>(selector);
    (find('[data-autofocus]') ?? find('input:enabled, textarea:enabled, select:enabled'))?.focus();
    // Closing is what gives the focus back.
    return () => dialog?.close();
  }, []);
  return ref;
}

export function Dialog({ title, description, size, onClose, submit, error, stakes, footer, children }: Props) {
  const ref = useModal();
  const id = useId();
  return (
    <dialog
      ref={ref}
      className="dialog"
      data-size={size}
      aria-labelledby={id}
      onClose={(event) => {
        if (event.target === event.currentTarget && !event.currentTarget.open) onClose();
      }}
    >
      <form
        onSubmit={(event) => {
          event.preventDefault();
          event.stopPropagation();
          submit?.run();
        }}
      >
        <div className="dialog-head">
          <div>
            <h2 id={id}>{title}</h2>
            {description && <p className="muted">{description}</p>}
          </div>
          <Button variant="quiet" size="small" icon={X} label="Close" onClick={onClose} />
        </div>
        {children && <div className="dialog-body">{children}</div>}
        {stakes && <div className="dialog-body dialog-stakes">{stakes}</div>}
        {error != null && <ErrorNote error={error} />}
        <div className="dialog-foot">
          {footer}
          <span className="spacer" />
          <Button onClick={onClose}>{submit ? 'Cancel' : 'Done'}</Button>
          {submit && (
            <Button
              type="submit"
              variant={submit.danger ? 'danger' : 'primary'}
              busy={submit.busy}
              disabled={submit.disabled}
            >
              {submit.label}
            </Button>
          )}
        </div>
      </form>
    </dialog>
  );
}

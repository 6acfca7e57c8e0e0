import { CircleAlert, CircleCheck, X } from 'lucide-react';
import { messageOf } from '../api/client';
import { Store, useStore } from '../api/store';
import { Button } from './Button';
import './toast.css';

const SHOWN_MS = 5000;
const MOST = 4;

const toasts = new Store<{ id: number; text: string; tone: 'good' | 'bad' }[]>([]);
let lastId = 0;

const dismiss = (id: number) => toasts.set(toasts.get().filter((toast) => toast.id !== id));

function add(text: string, tone: 'good' | 'bad') {
  const id = ++lastId;
  toasts.set([...toasts.get(), { id, text, tone }].slice(-MOST));
  return id;
}

export function toast(text: string) {
  setTimeout(dismiss, SHOWN_MS, add(text, 'good'));
}

/** It stays until it is dismissed. */
export function toastError(error: unknown) {
  add(messageOf(error), 'bad');
}

export function Toasts() {
  return (
    <div className="toasts" aria-live="polite">
      {useStore(toasts).map(({ id, text, tone }) => (
        <div key={id} className="toast" data-tone={tone}>
          {tone === 'good' ? <CircleCheck /> : <CircleAlert />}
          <span className="spacer">{text}</span>
          <Button variant="quiet" size="small" icon={X} label="Dismiss" onClick={() => dismiss(id)} />
        </div>
      ))}
    </div>
  );
}

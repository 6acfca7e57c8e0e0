import { LoaderCircle, type LucideIcon } from 'lucide-react';
import type { ComponentProps } from 'react';
import './Button.css';

export interface ButtonProps extends ComponentProps<'button'> {
  variant?: 'primary' | 'danger' | 'plain' | 'quiet';
  size?: 'small';
  icon?: LucideIcon;
  /** Shows a spinner, and takes no clicks. */
  busy?: boolean;
  /** The name of a button that has only an icon. */
  label?: string;
}

export function Button({
  variant = 'plain',
  size,
  icon: Icon,
  busy,
  label,
  children,
  className = '',
  disabled,
  ...rest
}: ButtonProps) {
  return (
    <button
      type="button"
      className={`button ${className}`}
      data-variant={variant}
      data-size={size}
      data-icon-only={children === undefined || undefined}
      aria-label={label}
      title={label}
      disabled={busy || disabled}
      {...rest}
    >
      {busy ? <LoaderCircle className="spin" /> : Icon && <Icon />}
      {children}
    </button>
  );
}

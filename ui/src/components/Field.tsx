import { Search } from 'lucide-react';
import { useId, type ComponentProps, type ReactNode } from 'react';
import './Field.css';

interface Labelled {
  label: string;
  hint?: ReactNode;
  value: string;
  onChange: (value: string) => void;
}

type Props<Tag extends 'input' | 'textarea' | 'select'> = Labelled & Omit<ComponentProps<Tag>, keyof Labelled>;

function Frame({ label, hint, control }: Pick<Labelled, 'label' | 'hint'> & { control: (ids: object) => ReactNode }) {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {control({ id, 'aria-describedby': hint ? `${id}-hint` : undefined })}
      {hint && <p id={`${id}-hint`}>{hint}</p>}
    </div>
  );
}

export function TextField({ label, hint, onChange, ...rest }: Props<'input'>) {
  const control = (ids: object) => (
    <input
      className="input"
      autoComplete="off"
      spellCheck={false}
      onChange={(event) => onChange(event.target.value)}
      {...ids}
      {...rest}
    />
  );
  return <Frame label={label} hint={hint} control={control} />;
}

export function TextArea({ label, hint, onChange, ...rest }: Props<'textarea'>) {
  const control = (ids: object) => (
    <textarea
      className="input mono"
      rows={4}
      spellCheck={false}
      onChange={(event) => onChange(event.target.value)}
      {...ids}
      {...rest}
    />
  );
  return <Frame label={label} hint={hint} control={control} />;
}

/** Its children are <option>s. */
export function SelectField({ label, hint, onChange, ...rest }: Props<'select'>) {
  const control = (ids: object) => (
    <select className="input" onChange={(event) => onChange(event.target.value)} {...ids} {...rest} />
  );
  return <Frame label={label} hint={hint} control={control} />;
}

interface CheckboxProps extends Omit<ComponentProps<'input'>, 'onChange'> {
  label: ReactNode;
  hint?: ReactNode;
  onChange: (checked: boolean) => void;
}

export function Checkbox({ label, hint, onChange, ...rest }: CheckboxProps) {
  const id = useId();
  return (
    <div className="checkbox">
      <input
        id={id}
        type="checkbox"
        aria-describedby={hint ? `${id}-hint` : undefined}
        onChange={(event) => onChange(event.target.checked)}
        {...rest}
      />
      <label htmlFor={id}>{label}</label>
      {hint && <p id={`${id}-hint`}>{hint}</p>}
    </div>
  );
}

/** The key `/` goes to the last of these on the page. */
export function SearchField({ label, onChange, ...rest }: Omit<Props<'input'>, 'hint'>) {
  return (
    <div className="search">
      <Search />
      <input
        className="input"
        type="search"
        aria-label={label}
        placeholder={label}
        autoComplete="off"
        spellCheck={false}
        onChange={(event) => onChange(event.target.value)}
        {...rest}
      />
      <kbd aria-hidden>/</kbd>
    </div>
  );
}

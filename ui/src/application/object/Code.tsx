import { memo } from 'react';
import './Code.css';

/** A longer text is shown plain, which the browser lays out much faster. */
const MOST_STYLED_LINES = 3000;

/** A line of YAML with its key set off. */
export function YamlLine({ text }: { text: string }) {
  const [, indent, key, rest] = /^([ -]{0,200})([\w./"'-]{1,320}:)( .*)?$/.exec(text) ?? [];
  if (!key) return text;
  return (
    <>
      {indent}
      <span className="yaml-key">{key}</span>
      {rest}
    </>
  );
}

export const Code = memo(function Code({ yaml, label }: { yaml: string; label: string }) {
  const lines = yaml.trimEnd().split('\n');
  return (
    <pre className="code" role="region" aria-label={label} tabIndex={0}>
      {lines.length > MOST_STYLED_LINES
        ? yaml
        : lines.map((text, index) => (
            <span key={index} className="code-line" data-line={index + 1}>
              <YamlLine text={text} />
              {'\n'}
            </span>
          ))}
    </pre>
  );
});

import { CornerDownRight, Hourglass, OctagonAlert, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { applicationLink } from '../api/application';
import { rolloutLink } from '../rollouts/set';
import './Why.css';

export interface WhyLink {
  kind: string;
  namespace: string;
  name: string;
  text: string;
}

export interface Explanation {
  done: boolean;
  chain: WhyLink[];
  remedy: string;
}

/** The server marks commands and field names with backticks. */
export function Prose({ text }: { text: string }) {
  return text.split(/`([^`]+)`/).map((part, index) =>
    index % 2 ? (
      <code key={index} className="inline-code">
        {part}
      </code>
    ) : (
      part
    ),
  );
}

/** An object is on the page of the last Application before it in the chain. */
function targetOf(link: WhyLink, earlier: WhyLink[]): string | undefined {
  if (link.kind === 'Application') return applicationLink(link);
  if (link.kind === 'ApplicationSet') return rolloutLink(link);
  const owner = earlier.findLast(({ kind }) => kind === 'Application');
  return (
    owner &&
    `${applicationLink(owner)}?${new URLSearchParams({ node: `*/${link.kind}/${link.namespace}/${link.name}` }).toString()}`
  );
}

function Clause({ link, to }: { link: WhyLink; to: string | undefined }) {
  const subject = [`${link.kind} ${link.name}`, link.name].find((start) => link.text.startsWith(start)) ?? '';
  return (
    <p>
      {to && subject ? <Link to={to}>{subject}</Link> : <strong>{subject}</strong>}
      <Prose text={link.text.slice(subject.length)} />
    </p>
  );
}

/** Whether the chain ends in something that waiting will not mend. */
export const isBroken = ({ chain }: Explanation) =>
  chain.some(({ text }) =>
    / (is Degraded|failed to sync|cannot be compared|cannot pull|has crashed|ran out of memory|lacks a ConfigMap)/.test(
      text,
    ),
  );

const ICONS = { busy: Hourglass, warn: TriangleAlert, bad: OctagonAlert };

interface Props {
  explanation: Explanation;
  tone: keyof typeof ICONS;
  /** Buttons that would unblock it. */
  children?: ReactNode;
}

export function Why({ explanation: { chain, remedy }, tone, children }: Props) {
  const Icon = ICONS[tone];
  return (
    <section className="why" data-tone={tone} aria-label="Why it waits">
      <Icon />
      <div className="why-text" aria-live="polite">
        <ol>
          {chain.map((link, index) => (
            <li key={index} style={{ paddingLeft: Math.min(Math.max(index - 1, 0), 6) * 12 }}>
              {index > 0 && <CornerDownRight />}
              <Clause link={link} to={index > 0 ? targetOf(link, chain.slice(0, index)) : undefined} />
            </li>
          ))}
        </ol>
        <p className="why-remedy">
          <strong>What to do:</strong> <Prose text={remedy} />
        </p>
      </div>
      <div className="row wrap">{children}</div>
    </section>
  );
}

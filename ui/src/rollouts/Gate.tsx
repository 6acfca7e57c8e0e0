import { Hand, Hourglass } from 'lucide-react';
import type { ReactNode } from 'react';
import { duration, useNow } from '../components/Time';
import { milliseconds, type Rollout, type Step } from './set';

export function TimeLeft({ until }: { until: number }) {
  const now = useNow(1000);
  return <span role="timer">{duration(Math.ceil((until - now) / 1000) * 1000)}</span>;
}

function Soak({ until, length }: { until: number; length: string }) {
  const share = 1 - (until - useNow(1000)) / (milliseconds(length) || 1);
  return (
    <div className="gate" data-tone="busy">
      <div className="row">
        <Hourglass />
        <strong className="spacer">Soaking</strong>
        <strong>
          <TimeLeft until={until} /> left
        </strong>
      </div>
      <div className="gate-bar" aria-hidden>
        <span style={{ scale: `${Math.max(0, Math.min(1, share))} 1` }} />
      </div>
      <p>The earlier steps must stay Healthy for {length}.</p>
    </div>
  );
}

/** What keeps the current step from starting. `children` is the button that approves it. */
export function Gate({ step, rollout, children }: { step: Step; rollout: Rollout; children: ReactNode }) {
  if (step.state !== 'current') return null;
  if (rollout.soakEndsAt) return <Soak until={rollout.soakEndsAt} length={rollout.soak ?? ''} />;
  if (!rollout.awaitsApproval || rollout.error) return null;
  return (
    <div className="gate" data-tone="paused">
      <div className="row">
        <Hand />
        <strong>Waits for approval</strong>
      </div>
      <p>{step.number > 1 ? 'The earlier steps have passed.' : 'Nothing is synced before that.'}</p>
      {children}
    </div>
  );
}

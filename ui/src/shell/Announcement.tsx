import { Megaphone, X } from 'lucide-react';
import { useState } from 'react';
import { Button } from '../components/Button';
import { webLink } from '../session/links';
import { useSession } from '../session/session';
import { remember, remembered } from './preferences';

/** `ui.bannercontent` of argocd-cm. Once dismissed, it stays away until its text changes. */
export function Announcement({ at }: { at: 'top' | 'bottom' }) {
  const { uiBannerContent: text, uiBannerURL, uiBannerPermanent, uiBannerPosition = 'top' } = useSession().settings;
  const [dismissed, setDismissed] = useState(() => remembered('banner', ['', text ?? '']));
  if (!text || ![at, 'both'].includes(uiBannerPosition) || (dismissed === text && !uiBannerPermanent)) return null;
  const link = webLink(uiBannerURL);
  const dismiss = () => {
    remember('banner', text);
    setDismissed(text);
  };
  return (
    <section className="announcement" aria-label={`Announcement at the ${at}`}>
      <Megaphone />
      {link ? (
        <a className="link" href={link} target="_blank" rel="noreferrer">
          {text}
        </a>
      ) : (
        text
      )}
      {!uiBannerPermanent && <Button variant="quiet" size="small" icon={X} label="Dismiss" onClick={dismiss} />}
    </section>
  );
}

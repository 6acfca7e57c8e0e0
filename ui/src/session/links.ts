import type { Path } from 'react-router';

/** The server's root path, without the last slash. */
export const ROOT = new URL(document.baseURI).pathname.replace(/\/$/, '');

export function loginLink({ pathname, search }: Path): string {
  return `/login?${new URLSearchParams({ return_url: ROOT + pathname + search }).toString()}`;
}

/** Where a login leads: the page that was asked for, if that is one of ours. */
export function returnUrl(wanted: string | null): string {
  const url = wanted && URL.canParse(wanted, document.baseURI) ? new URL(wanted, document.baseURI) : undefined;
  const isOurs = url?.origin === location.origin && url.pathname.startsWith(`${ROOT}/`);
  return isOurs && url.pathname !== `${ROOT}/login` ? url.href : new URL('applications', document.baseURI).href;
}

/** A URL from the settings, if it is one that is safe to link to. */
export const webLink = (url: string | undefined) => (url && /^https?:\/\//i.test(url) ? url : undefined);

/** Who is logged in, and what the server is set up to do. */

import { createContext, use } from 'react';

export interface User {
  loggedIn?: boolean;
  username?: string;
  iss?: string;
  groups?: string[];
}

export interface Settings {
  /** Told only to callers that the server admits. */
  controllerNamespace?: string;
  appsInAnyNamespaceEnabled?: boolean;
  syncWithReplaceAllowed?: boolean;
  userLoginsDisabled?: boolean;
  passwordPattern?: string;
  uiBannerContent?: string;
  uiBannerURL?: string;
  uiBannerPermanent?: boolean;
  uiBannerPosition?: string;
  help?: { chatUrl?: string; chatText?: string; binaryUrls?: Record<string, string> };
  oidcConfig?: { name?: string };
  dexConfig?: { connectors?: { name?: string }[] };
}

export interface Session {
  user: User;
  settings: Settings;
}

export const SessionContext = createContext<Session>({ user: {}, settings: {} });

/** Whether the user has an account of Headway's own, and not one of a provider. */
export const isLocal = (user: User) => user.iss === 'argocd';

export const useSession = () => use(SessionContext);

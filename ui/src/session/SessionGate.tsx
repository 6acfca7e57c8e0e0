import { useQuery } from '@tanstack/react-query';
import { useEffect, useState } from 'react';
import { Navigate, Outlet, useLocation } from 'react-router';
import { api, apiEvents } from '../api/client';
import { queries } from '../api/query';
import { Loaded } from '../components/States';
import { loginLink } from './links';
import { SessionContext, type Session, type Settings, type User } from './session';

export const sessionQuery = {
  queryKey: ['session'],
  staleTime: 60_000,
  queryFn: async (): Promise<Session> => {
    const [user, settings] = await Promise.all([
      api.get<User>('api/v1/session/userinfo'),
      api.get<Settings>('api/v1/settings'),
    ]);
    return { user, settings };
  },
};

/** Sends the user to log in once the server refuses a request. Only that shows whether it admits anonymous callers. */
export function SessionGate() {
  const query = useQuery(sessionQuery);
  const here = useLocation();
  const [refusal, setRefusal] = useState<{ hasExpired: boolean }>();
  useEffect(() => {
    const refuse = () =>
      setRefusal({ hasExpired: !!queries.getQueryData<Session>(sessionQuery.queryKey)?.user.loggedIn });
    apiEvents.addEventListener('unauthenticated', refuse);
    return () => apiEvents.removeEventListener('unauthenticated', refuse);
  }, []);
  if (refusal) return <Navigate to={loginLink(here)} state={refusal} replace />;
  return (
    <Loaded query={query}>
      {(session) => (
        <SessionContext value={session}>
          <Outlet />
        </SessionContext>
      )}
    </Loaded>
  );
}

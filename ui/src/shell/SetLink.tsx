import { Navigate, useParams } from 'react-router';
import { path } from '../api/client';
import { useSession } from '../session/session';

/** Argo CD's address of an ApplicationSet leads to its rollout. */
export function SetLink() {
  const { controllerNamespace = 'argocd' } = useSession().settings;
  const { namespace = controllerNamespace, name } = useParams();
  return <Navigate to={name ? path`/rollouts/${namespace}/${name}` : '/rollouts'} replace />;
}

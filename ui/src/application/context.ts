/** The Application of the page, for all that is on it. */

import { createContext, use } from 'react';
import type { Application, HistoryEntry, ResourceKey } from '../api/application';
import { path } from '../api/client';
import { policyObject, useCan } from '../session/permissions';
import type { Forest } from './tree/model';

export type Request =
  | { dialog: 'sync'; only?: ResourceKey; prune?: boolean }
  | { dialog: 'rollback'; entry: HistoryEntry }
  | { dialog: 'terminate' | 'edit' | 'delete' | 'confirm' };

export interface Current {
  app: Application;
  forest: Forest;
  /** Why the tree has only what the status says. */
  treeError?: Error;
  open: (request: Request) => void;
}

export const CurrentContext = createContext<Current | undefined>(undefined);

export function useCurrent() {
  const current = use(CurrentContext);
  if (!current) throw new Error('This belongs on the page of an Application.');
  const { name, namespace } = current.app.metadata;
  return {
    ...current,
    route: path`api/v1/applications/${name}`,
    ownRoute: path`api/headway/v1/applications/${name}`,
    scope: { appNamespace: namespace },
  };
}

export function useMay(action: string | undefined, resource: 'applications' | 'logs' = 'applications'): boolean {
  const { app } = useCurrent();
  return useCan(resource, action ?? '', action && policyObject(app.spec.project, app.metadata));
}

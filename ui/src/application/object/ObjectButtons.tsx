import { useQueries } from '@tanstack/react-query';
import { Ellipsis, Pencil, Play, RefreshCw, Trash2 } from 'lucide-react';
import { useState } from 'react';
import { Link } from 'react-router';
import { applicationLink } from '../../api/application';
import { api, path } from '../../api/client';
import { Button } from '../../components/Button';
import { Menu } from '../../components/Menu';
import { rolloutLink } from '../../rollouts/set';
import { policyObject } from '../../session/permissions';
import { useCurrent, useMay } from '../context';
import { ActionDialog, titleOf, type Action } from '../dialogs/ActionDialog';
import { DeleteObjectDialog } from '../dialogs/DeleteObjectDialog';
import { EditObjectDialog } from '../dialogs/EditObjectDialog';
import { useFollowing } from '../following';
import { isApplication, objectQuery } from '../objects';
import { isSyncing } from '../state';
import type { Item } from '../tree/model';

/** The actions that the object offers and the user may run. */
function useActions({ node }: Item): Action[] {
  const { app, route, scope } = useCurrent();
  const query = useFollowing<{ actions?: Action[] }>(
    `${route}/resource/actions`,
    { ...scope, ...objectQuery(node) },
    node.resourceVersion,
    { enabled: !!node.uid },
  );
  const actions = query.data?.actions ?? [];
  const answers = useQueries({
    queries: actions.map(({ name }) => {
      const question = path`api/v1/account/can-i/applications/${`action/${node.group ?? ''}/${node.kind}/${name}`}/${policyObject(app.spec.project, app.metadata)}`;
      return { queryKey: [question], queryFn: () => api.get<{ value: string }>(question), staleTime: 60_000 };
    }),
  });
  return actions.filter((_, index) => answers[index]?.data?.value === 'yes');
}

export function ObjectButtons({ item }: { item: Item }) {
  const { app, open } = useCurrent();
  const { node, declared, key } = item;
  const [dialog, setDialog] = useState<Action | 'edit' | 'delete'>();
  const [maySync, mayEdit, mayDelete] = [
    useMay('sync'),
    useMay(node.uid && `update/${key}`),
    useMay(node.uid && `delete/${key}`),
  ];
  const actions = useActions(item);
  const place = { namespace: node.namespace ?? '', name: node.name };
  const isSet = node.group === 'argoproj.io' && node.kind === 'ApplicationSet';
  const page = isApplication(node) ? applicationLink(place) : isSet ? rolloutLink(place) : undefined;
  const close = () => setDialog(undefined);
  return (
    <>
      {page && node.uid && (
        <Link className="button" to={page}>
          Open
        </Link>
      )}
      {maySync && declared && !declared.hook && !isSyncing(app) && (
        <Button icon={RefreshCw} onClick={() => open({ dialog: 'sync', only: node, prune: declared.requiresPruning })}>
          Sync
        </Button>
      )}
      <Menu
        icon={Ellipsis}
        label="Actions for the resource"
        items={[
          ...actions.map((action) => ({
            label: titleOf(action),
            icon: Play,
            disabled: action.disabled,
            run: () => setDialog(action),
          })),
          mayEdit && { label: 'Edit', icon: Pencil, separated: true, run: () => setDialog('edit') },
          mayDelete && {
            label: 'Delete',
            icon: Trash2,
            danger: true,
            separated: !mayEdit,
            run: () => setDialog('delete'),
          },
        ]}
      />
      {dialog === 'edit' && <EditObjectDialog node={node} onClose={close} />}
      {dialog === 'delete' && <DeleteObjectDialog item={item} onClose={close} />}
      {typeof dialog === 'object' && <ActionDialog node={node} action={dialog} onClose={close} />}
    </>
  );
}

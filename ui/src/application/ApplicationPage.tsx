import { Trash2 } from 'lucide-react';
import { startTransition, useMemo, useState } from 'react';
import { Link, useParams } from 'react-router';
import type { Application, WatchEvent } from '../api/application';
import { path } from '../api/client';
import { useGet } from '../api/query';
import { useStream } from '../api/stream';
import { Empty, ErrorState, Loading } from '../components/States';
import { CurrentContext, type Request } from './context';
import { Dialogs } from './dialogs/Dialogs';
import type { ResourceTree } from './objects';
import { Screen } from './Screen';
import { buildForest } from './tree/model';

export default function ApplicationPage() {
  const { namespace = '', name = '' } = useParams();
  return <Followed key={`${namespace}/${name}`} namespace={namespace} name={name} />;
}

function Followed({ namespace, name }: { namespace: string; name: string }) {
  // The stream is silent about an Application that is missing or forbidden.
  const first = useGet<Application>(path`api/v1/applications/${name}`, { appNamespace: namespace }, { gcTime: 0 });
  const [event, setEvent] = useState<WatchEvent>();
  const refusal = useStream<WatchEvent>(
    'api/v1/stream/applications',
    { name, appNamespace: namespace },
    {
      onItems: (events) => setEvent(events.at(-1)),
      onOpen: () => {
        // It may have been deleted while the stream was down.
        if (event)
          void first.refetch().then(({ error }) => error && setEvent((last) => (last === event ? undefined : last)));
      },
    },
  );
  const app = event?.application ?? (first.error ? undefined : first.data);
  const error = refusal ?? first.error;
  if (event?.type === 'DELETED') {
    const back = (
      <Link className="button" to="/applications">
        All Applications
      </Link>
    );
    return <Empty icon={Trash2} title={`${name} has been deleted`} action={back} />;
  }
  if (app && !refusal) return <WithTree key={app.metadata.uid} app={app} />;
  return error ? <ErrorState error={error} retry={first.refetch} /> : <Loading />;
}

function WithTree({ app }: { app: Application }) {
  const [tree, setTree] = useState<ResourceTree>();
  const [request, open] = useState<Request>();
  const { name, namespace: appNamespace } = app.metadata;
  const route = path`api/v1/applications/${name}/resource-tree`;
  // A stream that waits for a lost cluster would report Headway itself as lost, so a plain read goes first.
  const probe = useGet<ResourceTree>(route, { appNamespace }, { gcTime: 0, enabled: !tree, refetchInterval: 5000 });
  const stream = probe.data && path`api/v1/stream/applications/${name}/resource-tree`;
  // The server ignores this parameter. It opens the stream again once a spec that was refused has been mended.
  const placement = JSON.stringify([app.spec.project, app.spec.destination]);
  const refusal = useStream<ResourceTree>(
    stream,
    { appNamespace, placement },
    {
      onItems: (trees) => startTransition(() => setTree(trees.at(-1))),
    },
  );
  const [resources, shown] = [app.status?.resources, tree ?? probe.data];
  const forest = useMemo(() => buildForest(resources ?? [], shown), [resources, shown]);
  const treeError = refusal ?? (shown ? undefined : (probe.error ?? undefined));
  const current = useMemo(() => ({ app, forest, treeError, open }), [app, forest, treeError]);
  return (
    <CurrentContext value={current}>
      <Screen />
      {request && <Dialogs request={request} onClose={() => open(undefined)} />}
    </CurrentContext>
  );
}

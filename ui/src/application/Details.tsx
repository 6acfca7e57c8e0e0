import { revisionsOf, sourcesOf, type Source } from '../api/application';
import { useGet } from '../api/query';
import { Note } from '../components/States';
import { Facts } from '../components/Table';
import { RelativeTime } from '../components/Time';
import { Neighbours } from '../rollouts/Neighbours';
import { Revision, useCommit } from './Commit';
import { useCurrent } from './context';
import { Code } from './object/Code';
import { toYaml } from './object/manifest';
import { chips, MaybeLink } from './parts';
import { describePolicy } from './state';
import { Prose } from './Why';

interface Window {
  kind: string;
  schedule: string;
  duration: string;
}

function SourceFacts({ source, index }: { source: Source; index: number }) {
  const { app } = useCurrent();
  const revision = revisionsOf(app.status?.sync)[index];
  const commit = useCommit({ app: app.metadata, revision, sourceIndex: index || undefined });
  const { helm, kustomize, directory, plugin } = source;
  const settings = (helm ?? kustomize ?? directory ?? plugin) && toYaml({ helm, kustomize, directory, plugin });
  return (
    <Facts
      facts={[
        ['Name', source.name],
        ['Repository', <MaybeLink key="url" text={source.repoURL} />],
        ['Path', source.path],
        ['Chart', source.chart],
        ['Known as', source.ref && <code>${source.ref}</code>],
        ['Rendered by', app.status?.sourceTypes?.[index] ?? app.status?.sourceType],
        ['Follows', <code key="ref">{source.targetRevision || 'HEAD'}</code>],
        [
          'Pinned at',
          revision && (
            <>
              <Revision revision={revision} /> {commit?.subject}
            </>
          ),
        ],
        [
          'Author',
          commit?.author && (
            <>
              {commit.author}{' '}
              <span className="faint">
                <RelativeTime time={commit.date} />
              </span>
            </>
          ),
        ],
        ['Tags', chips(commit?.tags)],
        ['Settings', settings && <Code label="Settings of the source" yaml={settings} />],
      ]}
    />
  );
}

export function Details() {
  const { app, route, scope } = useCurrent();
  const { metadata, spec, status } = app;
  const windows = useGet<{ assignedWindows?: Window[] }>(`${route}/syncwindows`, scope).data?.assignedWindows;
  const sources = sourcesOf(spec);
  const links = status?.summary?.externalURLs?.map((url) => (
    <div key={url}>
      <MaybeLink text={url} />
    </div>
  ));
  return (
    <div className="details">
      {!!status?.conditions?.length && (
        <section className="card whole">
          <h2>Conditions</h2>
          {status.conditions.map(({ type, message }, index) => (
            <Note key={index} tone={type.endsWith('Error') ? 'bad' : 'warn'}>
              <strong>{type}</strong> <Prose text={message} />
            </Note>
          ))}
        </section>
      )}
      <Neighbours app={metadata} />
      <section className="card">
        <h2>{sources.length > 1 ? 'Sources' : 'Source'}</h2>
        {sources.map((source, index) => (
          <SourceFacts key={index} source={source} index={index} />
        ))}
      </section>
      <section className="card">
        <h2>Application</h2>
        <Facts
          facts={[
            ['Project', spec.project],
            ['Lives in', metadata.namespace],
            ['Cluster', spec.destination.name ?? spec.destination.server],
            ['Deploys to', spec.destination.namespace],
            ['Syncs', describePolicy(app)],
            ['Sync options', chips(spec.syncPolicy?.syncOptions)],
            [
              'Sync windows',
              chips(windows?.map(({ kind, schedule, duration }) => `${kind} at ${schedule} for ${duration}`)),
            ],
            ['Labels', chips(Object.entries(metadata.labels ?? {}).map((label) => label.join('=')))],
            ['Images', chips(status?.summary?.images)],
            ['Addresses', links?.length ? links : undefined],
            ['Created', <RelativeTime key="time" time={metadata.creationTimestamp} />],
          ]}
        />
        {!!spec.info?.length && (
          <Facts facts={spec.info.map(({ name, value }) => [name, <MaybeLink key={name} text={value} />])} />
        )}
      </section>
    </div>
  );
}

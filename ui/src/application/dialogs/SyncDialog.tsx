import { useState } from 'react';
import { sourcesOf, type ResourceKey } from '../../api/application';
import { api } from '../../api/client';
import { invalidate, useWrite } from '../../api/query';
import { Dialog } from '../../components/Dialog';
import { Checkbox, TextField } from '../../components/Field';
import { Note } from '../../components/States';
import { useSession } from '../../session/session';
import { useAddress } from '../address';
import { useCurrent } from '../context';
import { useSettled } from '../following';
import { keyOf } from '../objects';
import { automationOf, isInRollout, plural } from '../state';
import { Consequences, isLoss, useConsequences } from './Consequences';
import { ObjectPicker } from './ObjectPicker';
import { revisionParams, syncAsShown, useLifetime } from './recheck';

const OPTIONS = [
  ['CreateNamespace=true', 'Create the namespace'],
  ['ServerSideApply=true', 'Apply server-side'],
  ['ApplyOutOfSyncOnly=true', 'Apply only what differs'],
  ['PruneLast=true', 'Prune last'],
  ['RespectIgnoreDifferences=true', 'Keep ignored fields'],
  ['Validate=false', 'Skip validation'],
  ['Replace=true', 'Replace'],
] as const;

/** The options with this one set or unset. Another value of the same name gives way. */
export function withOption(options: readonly string[], option: string, isOn: boolean): string[] {
  const name = option.slice(0, option.indexOf('=') + 1);
  return [...options.filter((other) => !other.startsWith(name)), ...(isOn ? [option] : [])];
}

export function SyncDialog({
  only,
  prune: prunesAtFirst = false,
  onClose,
}: {
  only?: ResourceKey;
  prune?: boolean;
  onClose: () => void;
}) {
  const { app, route, ownRoute, scope } = useCurrent();
  const { show } = useAddress();
  const { settings } = useSession();
  const sources = sourcesOf(app.spec);
  const [flags, setFlags] = useState({ prune: prunesAtFirst, dryRun: false, force: false, skipHooks: false });
  const [options, setOptions] = useState(app.spec.syncPolicy?.syncOptions ?? []);
  const [typed, setTyped] = useState(sources.map(() => ''));
  const [chosen, choose] = useState<ReadonlySet<string> | undefined>(only && new Set([keyOf(only)]));
  const { prune, dryRun, force, skipHooks } = flags;
  const flag = (name: keyof typeof flags) => ({
    checked: flags[name],
    onChange: (isOn: boolean) => setFlags({ ...flags, [name]: isOn }),
  });

  const wanted = typed.map((revision) => revision.trim()).join('\n');
  const settled = useSettled(wanted);
  const revisions = revisionParams(app.spec, wanted.split('\n'));
  // A parameter that is empty would be left out, and the spec's options would count.
  const question = { of: 'sync', prune, force, syncOptions: options.join() || ',' };
  const { items: all, error } = useConsequences({ ...question, ...revisions }, settled === wanted);
  const covers = (item: ResourceKey) => chosen?.has(keyOf(item)) ?? true;
  const items = all?.filter(covers);
  const losses = dryRun ? 0 : (items?.filter(isLoss).length ?? 0);
  const verb = items?.some(({ fate }) => /Recreated|Replaced/.test(fate)) ? 'replace or delete' : 'delete';
  const mayDestroy = !dryRun && (prune || force || options.includes('Replace=true'));

  const objects = (app.status?.resources ?? [])
    .filter(({ hook }) => !hook)
    .sort((a, b) => Number(a.status === 'Synced') - Number(b.status === 'Synced'));
  const resources =
    chosen &&
    objects
      .filter((object) => chosen.has(keyOf(object)))
      .map(({ group, kind, namespace, name }) => ({ group, kind, namespace, name }));
  const strategy = { [skipHooks ? 'apply' : 'hook']: { force } };
  const lifetime = useLifetime();
  const sync = useWrite(async () => {
    const body = { prune, dryRun, strategy, resources, syncOptions: { items: options } };
    if (!mayDestroy && !losses) {
      await api.post(`${route}/sync`, { ...scope, ...revisions, ...body });
      return;
    }
    const checks = { question, covers, typed: wanted.split('\n'), shown: items ?? [], signal: lifetime() };
    if (await syncAsShown({ app: app.metadata, body, ...checks })) return;
    await invalidate(`${ownRoute}/consequences`);
    throw new Error('Not synced: it would now delete more than was shown. The list above is the new one.');
  });
  const run = () =>
    sync.mutate(undefined, {
      onSuccess: () => {
        onClose();
        if (dryRun) show('sync');
      },
    });
  return (
    <Dialog
      title={`Sync ${app.metadata.name}`}
      size="wide"
      onClose={onClose}
      error={sync.error}
      stakes={
        <>
          {dryRun && <p className="muted">A dry run deletes nothing. This is what the same sync would do:</p>}
          <Consequences items={items} error={error} orphans={options.includes('PrunePropagationPolicy=orphan')} />
        </>
      }
      submit={{
        label: dryRun ? 'Start the dry run' : losses ? `Sync and ${verb} ${plural(losses, 'object')}` : 'Sync',
        danger: losses > 0,
        busy: sync.isPending,
        // An empty list of objects would mean all of them.
        disabled: resources?.length === 0 || (!items && (mayDestroy || !error)),
        run,
      }}
    >
      {isInRollout(app) && (
        <Note tone="warn">
          A rollout syncs this Application in its turn. A sync by hand does not wait for the earlier steps.
        </Note>
      )}
      <div className="field-row">
        {sources.map((source, index) => (
          <TextField
            key={index}
            label={
              sources.length > 1
                ? `Revision of ${source.name ?? source.chart ?? source.ref ?? source.path ?? source.repoURL}`
                : 'Revision'
            }
            placeholder={source.targetRevision || 'HEAD'}
            value={typed[index] ?? ''}
            onChange={(revision) => setTyped(sources.map((_, at) => (at === index ? revision : (typed[at] ?? ''))))}
            hint={
              automationOf(app.spec) &&
              typed[index] &&
              !dryRun &&
              'Automated sync would undo another revision, so only a dry run may name one.'
            }
          />
        ))}
      </div>
      <div className="options">
        <Checkbox label="Prune" hint="Delete what is no longer declared" {...flag('prune')} />
        <Checkbox label="Dry run" hint="Change nothing, and report" {...flag('dryRun')} />
        <Checkbox label="Force" hint="Recreate what cannot be changed" {...flag('force')} />
      </div>
      <details className="more">
        <summary>More options{options.length > 0 && <span className="faint"> · {options.join(', ')}</span>}</summary>
        <div className="options">
          <Checkbox label="Skip hooks" {...flag('skipHooks')} />
          {OPTIONS.filter(
            ([option]) => option !== 'Replace=true' || settings.syncWithReplaceAllowed || options.includes(option),
          ).map(([option, label]) => (
            <Checkbox
              key={option}
              label={label}
              title={option}
              checked={options.includes(option)}
              onChange={(isOn) => setOptions(withOption(options, option, isOn))}
            />
          ))}
        </div>
      </details>
      {objects.length > 0 && <ObjectPicker objects={objects} chosen={chosen} onChange={choose} />}
      {chosen && <p className="muted">A sync of some objects runs no hooks, and is not added to the history.</p>}
    </Dialog>
  );
}

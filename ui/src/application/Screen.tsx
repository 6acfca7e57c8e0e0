import { Activity, FileDiff, History, Info, Network, RefreshCw, ScrollText, Trash2 } from 'lucide-react';
import { PageHeader } from '../components/PageHeader';
import { Badge, healthLook, phaseLook, syncLook, type Look } from '../components/Status';
import { Tabs } from '../components/Tabs';
import { remembered } from '../shell/preferences';
import { useAddress, type View } from './address';
import { Buttons } from './Buttons';
import { useCurrent, useMay } from './context';
import { Details } from './Details';
import { Differences } from './object/Differences';
import { Events } from './object/Events';
import { ApplicationLogs } from './object/Logs';
import { Panel } from './object/Panel';
import { keyOf } from './objects';
import { Overview } from './Overview';
import { isSyncing } from './state';
import { HistoryView } from './sync/HistoryView';
import { SyncView } from './sync/SyncView';
import { Resources } from './tree/Resources';
import { Waiting } from './Waiting';
import './Screen.css';

const defaultView = () => remembered('resources', innerWidth < 720 ? ['list', 'tree'] : ['tree', 'list']);

const Pill = ({ about, look }: { about: string; look: Look }) => (
  <Badge {...look} word={look.word === 'Unknown' ? `${about} unknown` : look.word} shape="pill" />
);

export function Screen() {
  const { app, forest } = useCurrent();
  const address = useAddress(keyOf({ group: 'argoproj.io', kind: 'Application', ...app.metadata }));
  const mayReadLogs = useMay('get', 'logs');
  const view = address.view ?? defaultView();
  const differing = app.status?.resources?.filter(({ status }) => status === 'OutOfSync').length ?? 0;
  const status = (
    <span className="row wrap">
      <Pill about="Health" look={healthLook(app.status?.health?.status)} />
      <Pill about="Sync" look={syncLook(app.status?.sync?.status)} />
      {isSyncing(app) && <Badge {...phaseLook('Running')} word="Syncing" shape="pill" />}
      {app.metadata.deletionTimestamp && <Badge tone="bad" icon={Trash2} word="Being deleted" shape="pill" />}
    </span>
  );
  return (
    <div className="app-screen">
      <div className="app-main">
        <div className="app-head">
          <PageHeader title={app.metadata.name} parent={{ label: 'Applications', to: '/applications' }} status={status}>
            <Buttons />
          </PageHeader>
          <Waiting />
          <Overview />
          <Tabs<View>
            label="Views"
            value={view === 'list' ? 'tree' : view}
            onChange={(next) => address.show(next === 'tree' ? defaultView() : next)}
            tabs={[
              { id: 'tree', label: 'Resources', icon: Network, note: forest.byKey.size.toLocaleString('en') },
              { id: 'diff', label: 'Diff', icon: FileDiff, note: differing || undefined },
              { id: 'sync', label: isSyncing(app) ? 'Running sync' : 'Last sync', icon: RefreshCw },
              { id: 'history', label: 'History', icon: History },
              { id: 'events', label: 'Events', icon: Activity },
              (mayReadLogs || view === 'logs') && { id: 'logs', label: 'Logs', icon: ScrollText },
              { id: 'details', label: 'Details', icon: Info },
            ]}
          />
        </div>
        <div className="app-view" data-view={view} role="tabpanel" aria-label={view}>
          {(view === 'tree' || view === 'list') && <Resources shape={view} selected={address.node} />}
          {view === 'diff' && <Differences />}
          {view === 'sync' && <SyncView />}
          {view === 'history' && <HistoryView />}
          {view === 'events' && <Events />}
          {view === 'logs' && <ApplicationLogs />}
          {view === 'details' && <Details />}
        </div>
      </div>
      {address.node && <Panel key={address.node} objectKey={address.node} />}
    </div>
  );
}

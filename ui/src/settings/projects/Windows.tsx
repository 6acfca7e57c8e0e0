import { Ban, CircleCheck, Clock } from 'lucide-react';
import { path } from '../../api/client';
import { useGet } from '../../api/query';
import { Badge } from '../../components/Status';
import { Table } from '../../components/Table';
import { Chips, Nothing, Section } from '../parts';
import type { Project, SyncWindow } from './project';

const POLL_MS = 30_000;

const covered = ({ applications = [], clusters = [], namespaces = [] }: SyncWindow) => [
  ...applications,
  ...clusters.map((it) => `cluster ${it}`),
  ...namespaces.map((it) => `namespace ${it}`),
];

export function Windows({ project: { metadata, spec } }: { project: Project }) {
  const windows = spec.syncWindows ?? [];
  const open = useGet<{ windows?: SyncWindow[] }>(path`api/v1/projects/${metadata.name}/syncwindows`, undefined, {
    enabled: windows.length > 0,
    refetchInterval: POLL_MS,
  });
  const isActive = (window: SyncWindow) =>
    open.data?.windows?.some((it) => JSON.stringify(it) === JSON.stringify(window));
  return (
    <Section title="Sync windows" description="When syncs may and may not run.">
      {windows.length === 0 ? (
        <Nothing>
          There are none. They go under <code>syncWindows</code> in the project's YAML.
        </Nothing>
      ) : (
        <Table
          label="Sync windows"
          rows={windows}
          keyOf={(_, index) => String(index)}
          columns={[
            {
              title: 'Kind',
              narrow: true,
              cell: ({ kind }) =>
                kind === 'allow' ? (
                  <Badge tone="good" icon={CircleCheck} word="Allow" />
                ) : (
                  <Badge tone="warn" icon={Ban} word="Deny" />
                ),
            },
            {
              title: 'When',
              cell: ({ schedule, duration, timeZone = 'UTC', description }) => (
                <>
                  <code className="chip">{schedule}</code> for {duration}, {timeZone}
                  <div className="settings-detail">{description}</div>
                </>
              ),
            },
            { title: 'Covers', cell: (window) => <Chips values={covered(window)} none="Nothing" /> },
            { title: 'Manual syncs', narrow: true, cell: ({ manualSync }) => (manualSync ? 'Exempt' : 'Bound by it') },
            {
              title: 'Now',
              narrow: true,
              cell: (window) =>
                open.data &&
                (isActive(window) ? (
                  <Badge tone="busy" icon={Clock} word="Active" />
                ) : (
                  <span className="faint">Not active</span>
                )),
            },
          ]}
        />
      )}
    </Section>
  );
}

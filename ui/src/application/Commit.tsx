import { GitCommitHorizontal, Package } from 'lucide-react';
import { shortRevision, type Source } from '../api/application';
import { path } from '../api/client';
import { useGet } from '../api/query';
import './Commit.css';

interface Commit {
  author?: string;
  date?: string;
  message?: string;
  tags?: string[];
}

export interface Pin {
  app: { name: string; namespace: string };
  revision: string | undefined;
  source?: Source;
  sourceIndex?: number;
  /** The entry of the history whose sources are meant. */
  versionId?: number;
}

const isCommit = (revision: string) => /^[0-9a-f]{40}([0-9a-f]{24})?$/.test(revision);

/** What is known of a commit. A chart or an image has nothing, and neither has a repository that is away. */
export function useCommit({ app, revision = '', sourceIndex, versionId }: Pin) {
  const { data } = useGet<Commit>(
    path`api/v1/applications/${app.name}/revisions/${revision}/metadata`,
    { appNamespace: app.namespace, sourceIndex, versionId },
    { enabled: isCommit(revision), staleTime: Infinity },
  );
  return data && { ...data, subject: data.message?.split('\n', 1)[0], name: data.author?.replace(/\s*<.*>$/, '') };
}

export function Revision({ revision }: { revision: string | undefined }) {
  if (!revision) return null;
  return (
    <code className="revision" title={revision}>
      {isCommit(revision) ? <GitCommitHorizontal /> : <Package />}
      {shortRevision(revision)}
    </code>
  );
}

/** A revision on one line, with its subject and author. */
export function CommitLine(pin: Pin) {
  const commit = useCommit(pin);
  return (
    <span className="commit-line">
      <Revision revision={pin.revision} />
      <span className="truncate" title={commit?.message}>
        {commit?.subject ?? pin.source?.chart}
        {commit?.name && <span className="faint"> · {commit.name}</span>}
      </span>
    </span>
  );
}

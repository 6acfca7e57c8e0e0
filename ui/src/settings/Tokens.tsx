/** The tokens of an account, or of a project's role. */

import { Plus, Trash2 } from 'lucide-react';
import { useState } from 'react';
import { api } from '../api/client';
import { useWrite } from '../api/query';
import { Button } from '../components/Button';
import { CopyButton } from '../components/CopyButton';
import { Dialog } from '../components/Dialog';
import { SelectField, TextField } from '../components/Field';
import { Table } from '../components/Table';
import { RelativeTime } from '../components/Time';
import { Nothing, Section, useForm, WriteDialog } from './parts';

export interface Token {
  id: string;
  /** In seconds since 1970. */
  issuedAt: number;
  expiresAt?: number;
}

interface Props {
  owner: string;
  tokens: Token[];
  /** A POST to it makes a token. */
  route: string;
  revoke: (token: Token) => Promise<unknown>;
  renews: string;
  mayCreate: boolean;
  mayRevoke: boolean;
}

function NewToken({ owner, route, renews, onClose }: Props & { onClose: () => void }) {
  const { form, field } = useForm({ id: '', days: '90' });
  const create = useWrite(
    () => api.post<{ token: string }>(route, { id: form.id.trim(), expiresIn: Number(form.days) * 86_400 }),
    renews,
  );
  if (create.data) {
    return (
      <Dialog
        key="made"
        title="Copy the token now"
        description="It is not stored, and cannot be shown again."
        onClose={onClose}
      >
        <div className="settings-secret">
          <code>{create.data.token}</code>
          <CopyButton text={create.data.token} label="Copy the token" />
        </div>
      </Dialog>
    );
  }
  return (
    <Dialog
      title={`New token for ${owner}`}
      onClose={onClose}
      error={create.error}
      submit={{ label: 'Create', busy: create.isPending, run: create.mutate }}
    >
      <div className="field-row">
        <TextField label="Name" placeholder="A random one" {...field('id')} />
        <SelectField label="Expires" {...field('days')}>
          {[1, 7, 30, 90, 365].map((days) => (
            <option key={days} value={days}>
              {days === 1 ? 'In a day' : `In ${days} days`}
            </option>
          ))}
          <option value="0">Never</option>
        </SelectField>
      </div>
    </Dialog>
  );
}

function Expiry({ expiresAt }: Token) {
  if (!expiresAt) return 'Never';
  return (
    <>
      {expiresAt * 1000 < Date.now() && 'Expired '}
      <RelativeTime time={expiresAt * 1000} />
    </>
  );
}

export function Tokens(props: Props) {
  const { owner, tokens, revoke, renews, mayCreate, mayRevoke } = props;
  const [open, setOpen] = useState<Token | 'new'>();
  const close = () => setOpen(undefined);
  const create = (
    <Button size="small" icon={Plus} onClick={() => setOpen('new')}>
      New token
    </Button>
  );
  return (
    <Section title="Tokens" action={mayCreate && create}>
      {tokens.length === 0 ? (
        <Nothing>{owner} has no tokens.</Nothing>
      ) : (
        <Table
          label={`Tokens of ${owner}`}
          rows={tokens}
          keyOf={({ id }) => id}
          columns={[
            { title: 'Name', cell: ({ id }) => <code>{id}</code> },
            { title: 'Created', cell: ({ issuedAt }) => <RelativeTime time={issuedAt * 1000} /> },
            { title: 'Expires', cell: (token) => <Expiry {...token} /> },
            {
              title: 'Actions',
              actions: true,
              cell: (token) =>
                mayRevoke && (
                  <Button
                    variant="quiet"
                    size="small"
                    icon={Trash2}
                    label={`Revoke ${token.id}`}
                    onClick={() => setOpen(token)}
                  />
                ),
            },
          ]}
        />
      )}
      {open === 'new' && <NewToken {...props} onClose={close} />}
      {typeof open === 'object' && (
        <WriteDialog
          title={`Revoke the token ${open.id}?`}
          description={`Whatever uses it to act as ${owner} is locked out at once.`}
          label="Revoke"
          danger
          write={() => revoke(open)}
          renews={renews}
          done="The token is revoked"
          onClose={close}
        />
      )}
    </Section>
  );
}

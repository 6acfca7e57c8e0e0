import { Plus, Trash2 } from 'lucide-react';
import { useState } from 'react';
import { api, path } from '../../api/client';
import { useGet } from '../../api/query';
import { Button } from '../../components/Button';
import { Loaded } from '../../components/States';
import { Table } from '../../components/Table';
import { useCan } from '../../session/permissions';
import { Nothing, Section, WriteDialog, type List } from '../parts';
import { TEMPLATES, typeName, type Template } from './repository';
import { RepositoryDialog } from './RepositoryDialog';

function Remove({ url }: Template) {
  const [isOpen, setOpen] = useState(false);
  if (!useCan('repositories', 'delete', url)) return null;
  return (
    <>
      <Button variant="quiet" size="small" icon={Trash2} label={`Remove ${url}`} onClick={() => setOpen(true)} />
      {isOpen && (
        <WriteDialog
          title="Remove the template?"
          description={`Repositories below ${url} that have no credentials of their own lose these.`}
          label="Remove"
          danger
          write={() => api.delete(path`api/v1/repocreds/${url}`)}
          renews="api/v1/repo"
          done="The template is removed"
          onClose={() => setOpen(false)}
        />
      )}
    </>
  );
}

export function Templates() {
  const templates = useGet<List<Template>>(TEMPLATES);
  const mayCreate = useCan('repositories', 'create', '*');
  const [isAdding, setAdding] = useState(false);
  const add = (
    <Button icon={Plus} onClick={() => setAdding(true)}>
      Add template
    </Button>
  );
  return (
    <Section
      title="Credential templates"
      description="Credentials for every repository whose URL begins a certain way."
      action={mayCreate && add}
    >
      <Loaded query={templates}>
        {({ items }) =>
          items?.length ? (
            <Table
              label="Credential templates"
              rows={items}
              keyOf={({ url }, index) => `${url} ${index}`}
              columns={[
                { title: 'Beginning of the URL', cell: ({ url }) => <span className="settings-name">{url}</span> },
                { title: 'Type', narrow: true, cell: typeName },
                { title: 'Actions', actions: true, cell: (template) => <Remove {...template} /> },
              ]}
            />
          ) : (
            <Nothing>There are none that you may see.</Nothing>
          )
        }
      </Loaded>
      {isAdding && <RepositoryDialog isTemplate onClose={() => setAdding(false)} />}
    </Section>
  );
}

import { useState } from 'react';
import { useNavigate } from 'react-router';
import { applicationLink, type Application } from '../api/application';
import { api } from '../api/client';
import { useWrite } from '../api/query';
import { Dialog } from '../components/Dialog';
import { Checkbox } from '../components/Field';
import { useDraft, type Draft } from './dialogs/draft';
import { DraftEditor, ModeSwitch } from './dialogs/DraftEditor';

const BLANK = {
  apiVersion: 'argoproj.io/v1alpha1',
  kind: 'Application',
  metadata: { name: '' },
  spec: { project: 'default', source: { repoURL: '', path: '' }, destination: { name: 'in-cluster' } },
};

export default function CreateDialog({ onClose }: { onClose: () => void }) {
  const navigate = useNavigate();
  const editor = useDraft(BLANK);
  const { draft } = editor;
  const [validate, setValidate] = useState(true);
  const create = useWrite((app: Draft) => api.post<Application>('api/v1/applications', app, { validate }));
  const onSuccess = ({ metadata }: Application) => {
    onClose();
    void navigate(applicationLink(metadata));
  };
  return (
    <Dialog
      title="New Application"
      description="Without automated sync, nothing is deployed until you have seen the diff and synced."
      size="wide"
      onClose={onClose}
      error={create.error}
      footer={
        <>
          <ModeSwitch editor={editor} />
          {(!validate || create.error?.message.includes('validate=false')) && (
            <Checkbox
              label="Create it although it does not render"
              checked={!validate}
              onChange={(isOn) => setValidate(!isOn)}
            />
          )}
        </>
      }
      submit={{
        label: 'Create',
        disabled: !draft,
        busy: create.isPending,
        run: () => draft && create.mutate(draft, { onSuccess }),
      }}
    >
      <DraftEditor editor={editor} isNew />
    </Dialog>
  );
}

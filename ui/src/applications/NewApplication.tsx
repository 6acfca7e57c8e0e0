import { Plus } from 'lucide-react';
import { lazy, Suspense, useState } from 'react';
import { Button } from '../components/Button';
import { useCanInAnyProject } from '../session/permissions';

const CreateDialog = lazy(() => import('../application/CreateDialog'));

export function NewApplication() {
  const [isOpen, setOpen] = useState(false);
  if (!useCanInAnyProject('applications', 'create')) return null;
  return (
    <>
      <Button variant="primary" icon={Plus} onClick={() => setOpen(true)}>
        New Application
      </Button>
      <Suspense>{isOpen && <CreateDialog onClose={() => setOpen(false)} />}</Suspense>
    </>
  );
}

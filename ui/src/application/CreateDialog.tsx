import { Dialog } from '../components/Dialog';

export default function CreateDialog({ onClose }: { onClose: () => void }) {
  return <Dialog title="New Application" onClose={onClose} />;
}

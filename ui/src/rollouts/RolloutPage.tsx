import { useGet } from '../api/query';
import { PageHeader } from '../components/PageHeader';

export default function RolloutPage() {
  useGet('api/v1/projects');
  return (
    <div className="page">
      <PageHeader title="Rollout" />
    </div>
  );
}

import { useGet } from '../api/query';
import { PageHeader } from '../components/PageHeader';

export default function ApplicationsPage() {
  useGet('api/v1/projects');
  return (
    <div className="page">
      <PageHeader title="Applications" />
    </div>
  );
}

import { Route, Workflow } from 'lucide-react';
import { useSearchParams } from 'react-router';
import { useState } from 'react';
import { SearchField } from '../components/Field';
import { PageHeader } from '../components/PageHeader';
import { LinkTabs } from '../components/Tabs';
import './Sections.css';

/** The text of the search, which the URL keeps. */
export function useSearch() {
  const [params, setParams] = useSearchParams();
  const [text, setText] = useState(params.get('search') ?? '');
  const onChange = (search: string) => {
    setText(search);
    setParams(search ? { search } : {}, { replace: true });
  };
  return { value: text, onChange };
}

export function Sections({
  title,
  description,
  search,
}: {
  title: string;
  description: string;
  search: ReturnType<typeof useSearch>;
}) {
  return (
    <div className="rollout-sections">
      <PageHeader title={title} description={description}>
        <SearchField label="Search by name" {...search} />
      </PageHeader>
      <LinkTabs
        label="Rollouts"
        tabs={[
          { id: '/rollouts', label: 'Sets', icon: Route },
          { id: '/dependencies', label: 'Dependencies', icon: Workflow },
        ]}
      />
    </div>
  );
}

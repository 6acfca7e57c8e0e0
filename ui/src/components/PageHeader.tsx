import { ChevronRight } from 'lucide-react';
import { useEffect, type ReactNode } from 'react';
import { Link } from 'react-router';
import './PageHeader.css';

interface Props {
  title: string;
  parent?: { label: string; to: string };
  /** Goes right after the title: badges or a count. */
  status?: ReactNode;
  description?: ReactNode;
  /** The page's buttons. */
  children?: ReactNode;
}

export function useTitle(title: string) {
  useEffect(() => {
    document.title = `${title} · Headway`;
  }, [title]);
}

export function PageHeader({ title, parent, status, description, children }: Props) {
  useTitle(title);
  return (
    <div className="page-header">
      <div className="page-title">
        <div className="row wrap">
          {parent && (
            <Link className="page-parent" to={parent.to}>
              {parent.label}
              <ChevronRight />
            </Link>
          )}
          <h1>{title}</h1>
          {status}
        </div>
        {description && <div className="muted">{description}</div>}
      </div>
      {children && <div className="row wrap">{children}</div>}
    </div>
  );
}

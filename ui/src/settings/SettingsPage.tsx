import { FolderGit2, Layers, Server, Users } from 'lucide-react';
import { Navigate, NavLink, Route, Routes } from 'react-router';
import { useGet } from '../api/query';
import { NotFound } from '../shell/Fault';
import { AccountPage } from './accounts/AccountPage';
import { AccountsPage } from './accounts/AccountsPage';
import { ClustersPage } from './clusters/ClustersPage';
import { ProjectPage } from './projects/ProjectPage';
import { ProjectsPage } from './projects/ProjectsPage';
import { RepositoriesPage } from './repositories/RepositoriesPage';

const SECTIONS = [
  { to: '/settings/projects', label: 'Projects', icon: Layers },
  { to: '/settings/repos', label: 'Repositories', icon: FolderGit2 },
  { to: '/settings/clusters', label: 'Clusters', icon: Server },
  { to: '/settings/accounts', label: 'Accounts', icon: Users },
];

/** The paths are Argo CD's. */
export default function SettingsPage() {
  const version = useGet<{ HeadwayVersion: string }>('api/version', undefined, { staleTime: Infinity });
  return (
    <div className="settings">
      <nav aria-label="Settings">
        {SECTIONS.map(({ to, label, icon: Icon }) => (
          <NavLink key={to} to={to}>
            <Icon />
            {label}
          </NavLink>
        ))}
        <span className="settings-version">Headway {version.data?.HeadwayVersion}</span>
      </nav>
      <div className="page">
        <Routes>
          <Route index element={<Navigate to="/settings/projects" replace />} />
          <Route path="projects" element={<ProjectsPage />} />
          <Route path="projects/:name" element={<ProjectPage />} />
          <Route path="repos" element={<RepositoriesPage />} />
          <Route path="clusters/*" element={<ClustersPage />} />
          <Route path="accounts" element={<AccountsPage />} />
          <Route path="accounts/:name" element={<AccountPage />} />
          <Route path="*" element={<NotFound />} />
        </Routes>
      </div>
    </div>
  );
}

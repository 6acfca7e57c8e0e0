import { Boxes, Route, Settings } from 'lucide-react';
import { Suspense } from 'react';
import { Link, Outlet, useLocation } from 'react-router';
import { Loading } from '../components/States';
import { Toasts } from '../components/toast';
import { Announcement } from './Announcement';
import { LiveMark, ReconnectBanner } from './Connection';
import { HelpMenu } from './HelpMenu';
import { Logo } from './Logo';
import { Shortcuts } from './Shortcuts';
import { UserMenu } from './UserMenu';
import './Shell.css';

const SECTIONS = [
  { to: '/applications', label: 'Applications', icon: Boxes, paths: /^\/applications(\/|$)/ },
  { to: '/rollouts', label: 'Rollouts', icon: Route, paths: /^\/(rollouts|dependencies)/ },
  { to: '/settings', label: 'Settings', icon: Settings, paths: /^\/(settings|user-info)/ },
];

export function Shell() {
  const { pathname } = useLocation();
  return (
    <div className="shell">
      <button type="button" className="skip button" onClick={() => document.querySelector('main')?.focus()}>
        Skip to the content
      </button>
      <header className="top-bar">
        <Link to="/applications" className="brand" aria-label="Headway">
          <Logo size={16} />
          <span>Headway</span>
        </Link>
        <nav aria-label="Main">
          {SECTIONS.map(({ to, label, icon: Icon, paths }) => (
            <Link key={to} to={to} aria-current={paths.test(pathname) ? 'page' : undefined}>
              <Icon />
              <span>{label}</span>
            </Link>
          ))}
        </nav>
        <span className="spacer" />
        <LiveMark />
        <Shortcuts />
        <HelpMenu />
        <UserMenu />
      </header>
      <Announcement at="top" />
      <ReconnectBanner />
      <main tabIndex={-1}>
        <Suspense fallback={<Loading />}>
          <Outlet />
        </Suspense>
      </main>
      <Announcement at="bottom" />
      <Toasts />
    </div>
  );
}

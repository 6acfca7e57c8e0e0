import { lazy } from 'react';
import { Navigate, type RouteObject } from 'react-router';
import ApplicationsPage from './applications/ApplicationsPage';
import LoginPage from './session/LoginPage';
import { SessionGate } from './session/SessionGate';
import { Fault, NotFound } from './shell/Fault';
import { SetLink } from './shell/SetLink';
import { Shell } from './shell/Shell';

const ApplicationPage = lazy(() => import('./application/ApplicationPage'));
const RolloutsPage = lazy(() => import('./rollouts/RolloutsPage'));
const RolloutPage = lazy(() => import('./rollouts/RolloutPage'));
const DependenciesPage = lazy(() => import('./rollouts/DependenciesPage'));
const SettingsPage = lazy(() => import('./settings/SettingsPage'));
const UserPage = lazy(() => import('./settings/accounts/UserPage'));

const pages: RouteObject[] = [
  { index: true, element: <Navigate to="/applications" replace /> },
  { path: 'applications', Component: ApplicationsPage },
  { path: 'applications/:name', Component: ApplicationPage },
  { path: 'applications/:namespace/:name', Component: ApplicationPage },
  { path: 'rollouts', Component: RolloutsPage },
  { path: 'rollouts/:namespace/:name', Component: RolloutPage },
  { path: 'dependencies', Component: DependenciesPage },
  ...['applicationsets', 'applicationsets/:name', 'applicationsets/:namespace/:name'].map((path) => ({
    path,
    Component: SetLink,
  })),
  { path: 'settings/*', Component: SettingsPage },
  { path: 'user-info', Component: UserPage },
  { path: '*', Component: NotFound },
];

export const routes: RouteObject[] = [
  { path: 'login', Component: LoginPage, ErrorBoundary: Fault },
  {
    Component: SessionGate,
    ErrorBoundary: Fault,
    children: [{ Component: Shell, children: [{ ErrorBoundary: Fault, children: pages }] }],
  },
];

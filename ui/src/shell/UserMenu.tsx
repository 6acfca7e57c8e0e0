import { CircleUser, LogIn, LogOut, Monitor, Moon, Sun, UserCog } from 'lucide-react';
import { useLocation, useNavigate } from 'react-router';
import { urlOf } from '../api/client';
import { useStore } from '../api/store';
import { Menu } from '../components/Menu';
import { loginLink } from '../session/links';
import { useSession } from '../session/session';
import { setTheme, theme } from './theme';

export const THEMES = [
  { id: 'system', label: 'System theme', icon: Monitor },
  { id: 'light', label: 'Light theme', icon: Sun },
  { id: 'dark', label: 'Dark theme', icon: Moon },
] as const;

export function UserMenu() {
  const { user } = useSession();
  const chosen = useStore(theme);
  const navigate = useNavigate();
  const here = useLocation();
  return (
    <Menu
      variant="quiet"
      icon={CircleUser}
      className="user-menu"
      items={[
        user.loggedIn && { label: 'Your account', icon: UserCog, run: () => void navigate('/user-info') },
        ...THEMES.map(({ id, label, icon }) => ({
          label,
          icon,
          checked: id === chosen,
          separated: id === 'system',
          run: () => setTheme(id),
        })),
        user.loggedIn
          ? { label: 'Log out', icon: LogOut, separated: true, run: () => location.assign(urlOf('auth/logout')) }
          : { label: 'Log in', icon: LogIn, separated: true, run: () => void navigate(loginLink(here)) },
      ]}
    >
      <span className="truncate">{user.username ?? 'Guest'}</span>
    </Menu>
  );
}

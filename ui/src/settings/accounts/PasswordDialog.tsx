import { api } from '../../api/client';
import { TextField } from '../../components/Field';
import { isLocal, useSession } from '../../session/session';
import { useForm, WriteDialog } from '../parts';

function Rule({ pattern }: { pattern: string }) {
  const [, least, most] = /^\^\.\{(\d+),(\d+)\}\$$/.exec(pattern) ?? [];
  if (least && most) return `${least} to ${most} characters`;
  return (
    <>
      It must match <code>{pattern}</code>
    </>
  );
}

export function PasswordDialog({ name, onClose }: { name: string; onClose: () => void }) {
  const { user, settings } = useSession();
  const { form, field } = useForm({ currentPassword: '', newPassword: '', repeated: '' });
  const write = async () => {
    const { currentPassword, newPassword, repeated } = form;
    if (newPassword !== repeated) throw new Error('The two new passwords differ.');
    await api.put('api/v1/account/password', { name, currentPassword, newPassword });
    // The change has ended the user's own login.
    if (isLocal(user) && user.username === name)
      await api.post('api/v1/session', { username: name, password: newPassword });
  };
  return (
    <WriteDialog
      title={`Change the password of ${name}`}
      description="This ends all of the account's logins and tokens."
      label="Change"
      write={write}
      done="The password is changed"
      onClose={onClose}
    >
      {isLocal(user) && (
        <TextField
          label="Your current password"
          type="password"
          autoComplete="current-password"
          required
          {...field('currentPassword')}
        />
      )}
      <TextField
        label="New password"
        type="password"
        autoComplete="new-password"
        required
        hint={settings.passwordPattern && <Rule pattern={settings.passwordPattern} />}
        {...field('newPassword')}
      />
      <TextField
        label="Repeat the new password"
        type="password"
        autoComplete="new-password"
        required
        {...field('repeated')}
      />
    </WriteDialog>
  );
}

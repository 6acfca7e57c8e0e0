import { Unplug } from 'lucide-react';
import { useEffect } from 'react';
import { connection, reconnectNow } from '../api/live';
import { queries } from '../api/query';
import { useStore } from '../api/store';
import { Button } from '../components/Button';

export function LiveMark() {
  const { open, lost } = useStore(connection);
  return (
    <span className="live-mark" data-live={open > 0 && lost === 0} title="Changes appear as they happen">
      Live
    </span>
  );
}

export function ReconnectBanner() {
  const isLost = useStore(connection).lost > 0;
  useEffect(() => {
    // What was read before the gap may have changed in it.
    if (isLost) return () => void (connection.get().open > 0 && queries.invalidateQueries());
  }, [isLost]);
  return (
    <div role="status">
      {isLost && (
        <div className="reconnect" data-tone="warn">
          <Unplug />
          <span>
            <strong>Reconnecting…</strong> What you see may be out of date.
          </span>
          <Button size="small" onClick={reconnectNow}>
            Try now
          </Button>
        </div>
      )}
    </div>
  );
}

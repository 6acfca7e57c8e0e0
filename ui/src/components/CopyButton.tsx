import { Check, Copy } from 'lucide-react';
import { useState } from 'react';
import { Button } from './Button';
import { toastError } from './toast';

export function CopyButton({ text, label }: { text: string; label: string }) {
  const [copied, setCopied] = useState<string>();
  // Browsers have no clipboard for pages over plain HTTP.
  if (!isSecureContext) return null;
  const copy = () => void navigator.clipboard.writeText(text).then(() => setCopied(text), toastError);
  return (
    <Button
      variant="quiet"
      size="small"
      icon={copied === text ? Check : Copy}
      label={label}
      onClick={copy}
      onBlur={() => setCopied(undefined)}
    />
  );
}

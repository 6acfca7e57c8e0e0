import { CircleHelp, Download, MessageCircle } from 'lucide-react';
import { Menu } from '../components/Menu';
import { webLink } from '../session/links';
import { useSession } from '../session/session';

/** The links of `help.*` in argocd-cm. Without any, there is no menu. */
export function HelpMenu() {
  const { chatUrl, chatText = 'Chat now', binaryUrls = {} } = useSession().settings.help ?? {};
  const links = [
    { label: chatText, url: chatUrl, icon: MessageCircle },
    ...Object.entries(binaryUrls).map(([platform, url]) => ({
      label: `Command line for ${platform}`,
      url,
      icon: Download,
    })),
  ];
  const items = links
    .filter(({ url }) => webLink(url))
    .map(({ url, ...item }) => ({ ...item, run: () => void open(url, '_blank', 'noreferrer') }));
  return <Menu variant="quiet" icon={CircleHelp} label="Help" items={items} />;
}

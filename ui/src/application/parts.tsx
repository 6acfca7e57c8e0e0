/** Small pieces that several views share. */

import {
  Box,
  Boxes,
  CalendarClock,
  Container,
  Copy,
  Database,
  FileCog,
  FileText,
  FolderTree,
  Gauge,
  Globe,
  HardDrive,
  KeyRound,
  Layers,
  Route,
  Server,
  Shapes,
  ShieldCheck,
  Split,
  Waypoints,
  Zap,
  type LucideIcon,
} from 'lucide-react';
import type { ResourceKey } from '../api/application';
import './parts.css';

const ICONS: Partial<Record<string, LucideIcon>> = {
  Application: Boxes,
  ApplicationSet: Route,
  Deployment: Layers,
  Rollout: Layers,
  ReplicaSet: Copy,
  StatefulSet: Database,
  DaemonSet: Server,
  Pod: Box,
  Job: Zap,
  CronJob: CalendarClock,
  Service: Split,
  Endpoints: Waypoints,
  EndpointSlice: Waypoints,
  Ingress: Globe,
  Gateway: Globe,
  HTTPRoute: Globe,
  ConfigMap: FileText,
  Secret: KeyRound,
  PersistentVolumeClaim: HardDrive,
  PersistentVolume: HardDrive,
  Namespace: FolderTree,
  CustomResourceDefinition: FileCog,
  HorizontalPodAutoscaler: Gauge,
  ControllerRevision: Container,
  ServiceAccount: ShieldCheck,
  Role: ShieldCheck,
  RoleBinding: ShieldCheck,
  ClusterRole: ShieldCheck,
  ClusterRoleBinding: ShieldCheck,
  NetworkPolicy: ShieldCheck,
};

export function KindIcon({ kind }: { kind: string }) {
  const Icon = (Object.hasOwn(ICONS, kind) && ICONS[kind]) || Shapes;
  return <Icon />;
}

export function ObjectName({ object: { kind, namespace, name } }: { object: ResourceKey }) {
  return (
    <span className="object-name" title={[kind, namespace, name].filter(Boolean).join(' / ')}>
      <KindIcon kind={kind} />
      <span className="truncate">
        <span className="muted">{kind}</span> {namespace && <span className="faint">{namespace}/</span>}
        <strong>{name}</strong>
      </span>
    </span>
  );
}

/** Undefined for an empty list, so that `Facts` leaves the row out. */
export function chips(texts: readonly string[] | undefined) {
  if (!texts?.length) return undefined;
  return (
    <span className="chips">
      {texts.map((text, index) => (
        <span key={index} className="chip" title={text}>
          <span className="truncate">{text}</span>
        </span>
      ))}
    </span>
  );
}

/** Only web addresses become links, since the text comes from a manifest. */
export function MaybeLink({ text }: { text: string }) {
  if (!/^https?:\/\/\S+$/i.test(text)) return text;
  return (
    <a className="link" href={text} target="_blank" rel="noreferrer noopener">
      {text}
    </a>
  );
}

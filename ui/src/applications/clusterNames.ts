import { useGet } from '../api/query';

/** Turns a server's URL into the cluster's name, where the user may see that. */
export function useClusterNames(): (cluster: string) => string {
  const { data } = useGet<{ items?: { server: string; name: string }[] | null }>('api/v1/clusters', undefined, {
    staleTime: 300_000,
  });
  return (cluster) =>
    (data?.items?.find(({ server }) => server === cluster)?.name ?? cluster).replace(/^https:\/\//, '');
}

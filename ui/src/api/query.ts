/** Cached reads, and writes that renew them. */

import { QueryClient, useMutation, useQuery, type UseQueryOptions } from '@tanstack/react-query';
import { api, ApiError, type Params } from './client';

export const queries = new QueryClient({
  defaultOptions: {
    // The server may be on loopback, so whether the browser is online says nothing.
    queries: {
      networkMode: 'always',
      retry: (failures, error) => failures < 2 && error instanceof ApiError && error.isTransient,
    },
    mutations: { networkMode: 'always' },
  },
});

type Options<T> = Pick<UseQueryOptions<T>, 'enabled' | 'staleTime' | 'gcTime' | 'refetchInterval' | 'placeholderData'>;

/** The key of the query is `[path, params]`. */
export function useGet<T>(path: string, params?: Params, options?: Options<T>) {
  return useQuery<T>({
    queryKey: [path, params],
    queryFn: ({ signal }) => api.get<T>(path, params, signal),
    ...options,
  });
}

/** Reads again whatever has a path with this beginning. */
export function invalidate(prefix: string): Promise<void> {
  return queries.invalidateQueries({ predicate: ({ queryKey: [path] }) => String(path).startsWith(prefix) });
}

/** A write that counts as done once the reads below `renews` are current. */
export function useWrite<Input = void, Reply = unknown>(write: (input: Input) => Promise<Reply>, renews?: string) {
  return useMutation({ mutationFn: write, onSuccess: () => (renews ? invalidate(renews) : undefined) });
}

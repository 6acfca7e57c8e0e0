/** Requests to the API. A path is relative to the server's root path, such as `api/v1/projects`. */

export type Params = Record<string, string | number | boolean | readonly (string | number)[] | undefined>;

/** gRPC's codes, as the API reports them. */
export const Code = {
  Unknown: 2,
  InvalidArgument: 3,
  NotFound: 5,
  AlreadyExists: 6,
  PermissionDenied: 7,
  ResourceExhausted: 8,
  FailedPrecondition: 9,
  Aborted: 10,
  Unavailable: 14,
  Unauthenticated: 16,
} as const;

export class ApiError extends Error {
  constructor(
    readonly code: number,
    message: string,
  ) {
    super(message);
  }

  /** Whether the same request may succeed in a moment. */
  get isTransient(): boolean {
    return this.code === Code.Unavailable || this.code === Code.Aborted || this.code === Code.ResourceExhausted;
  }
}

export const hasCode = (error: unknown, code: number) => error instanceof ApiError && error.code === code;

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));

/** Fires `unauthenticated` when the server does not accept the login. */
export const apiEvents = new EventTarget();

export function failure(code: number, message: string): ApiError {
  if (code === Code.Unauthenticated) apiEvents.dispatchEvent(new Event('unauthenticated'));
  return new ApiError(code, message);
}

/** Encodes what is put in: path`api/v1/repositories/${url}`. */
export function path(texts: TemplateStringsArray, ...values: (string | number)[]): string {
  return String.raw(texts, ...values.map(encodeURIComponent));
}

export function urlOf(path: string, params: Params = {}): string {
  const url = new URL(path, document.baseURI);
  for (const [name, value] of Object.entries(params)) {
    if (value === undefined || value === '') continue;
    for (const item of [value].flat()) url.searchParams.append(name, String(item));
  }
  return url.href;
}

async function refusal(response: Response): Promise<ApiError> {
  const body = (await response.json().catch(() => null)) as { code?: number; message?: string } | null;
  if (body?.code && body.message) return failure(body.code, body.message);
  // A proxy in front has answered. While Headway restarts, that can be with any status.
  const code = response.status === 401 ? Code.Unauthenticated : Code.Unavailable;
  return failure(code, `The server answered with status ${response.status}.`);
}

export async function send(url: string, init: RequestInit): Promise<Response> {
  const response = await fetch(url, init).catch((error: unknown) => {
    throw init.signal?.aborted ? error : new ApiError(Code.Unavailable, 'Headway cannot be reached.');
  });
  if (!response.ok) throw await refusal(response);
  return response;
}

async function json<T>(url: string, init: RequestInit): Promise<T> {
  return (await (await send(url, init)).json()) as T;
}

const writer =
  (method: string) =>
  <T = unknown>(path: string, body: unknown = {}, params?: Params) =>
    json<T>(urlOf(path, params), {
      method,
      headers: { 'Content-Type': 'application/json' },
      body: JSON.stringify(body),
    });

export const api = {
  get: <T>(path: string, params?: Params, signal?: AbortSignal) => json<T>(urlOf(path, params), { signal }),
  post: writer('POST'),
  put: writer('PUT'),
  patch: writer('PATCH'),
  delete: <T = unknown>(path: string, params?: Params) => json<T>(urlOf(path, params), { method: 'DELETE' }),
};

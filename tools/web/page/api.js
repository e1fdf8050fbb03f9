// The master's API, and the token that opens it.
import { prefix } from './navigation.js';

const tokenKey = 'drover-token';

/** The master answered, and said no. */
export class Refusal extends Error {
  /** @param {number} status @param {string} sentence */
  constructor(status, sentence) {
    super(sentence);
    this.status = status;
  }
}

/** No answer has come in time. */
export class Silence extends Error {
  constructor() {
    super("the master doesn't answer");
  }
}

/** In milliseconds. */
export const patience = { usual: 5000, long: 70000 };

export function token() {
  return sessionStorage.getItem(tokenKey) || localStorage.getItem(tokenKey);
}

/** @type {(text: string, beyondThisTab: boolean) => void} */
export function keepToken(text, beyondThisTab) {
  (beyondThisTab ? localStorage : sessionStorage).setItem(tokenKey, text);
}

export function forgetToken() {
  const own = token();  // Other tabs may have another.
  for (const storage of [sessionStorage, localStorage]) {
    if (storage.getItem(tokenKey) === own) storage.removeItem(tokenKey);
  }
}

/**
 * Reads the whole answer, or gives up when the patience has run out.
 * @type {(url: string, options: RequestInit, milliseconds: number, bearer?: string | null) => Promise<Uint8Array>}
 */
export async function exchange(url, options, milliseconds, bearer = token()) {
  const headers = { ...options.headers, Authorization: `Bearer ${bearer}` };
  const control = new AbortController();
  const abort = () => control.abort();
  let timer = setTimeout(abort, milliseconds);
  if (options.signal) options.signal.addEventListener('abort', abort, { signal: control.signal });
  let response, bytes;
  try {
    response = await fetch(prefix + url, { ...options, headers, signal: control.signal });
    clearTimeout(timer);
    timer = setTimeout(abort, patience.long);  // The master is there, though the link may be slow.
    bytes = new Uint8Array(await response.arrayBuffer());
  } catch (error) {
    throw new Silence();
  } finally {
    clearTimeout(timer);
    abort();
  }
  if (options.signal && options.signal.aborted) throw new Silence();
  if (response.ok) return bytes;
  const isJson = response.headers.get('Content-Type') === 'application/json';
  if (isJson) throw new Refusal(response.status, jsonIn(bytes).error);
  // That is a proxy's way to say so.
  throw response.status >= 502 ? new Silence() : new Refusal(response.status, `the server answered ${response.status}`);
}

/** @type {(bytes: Uint8Array) => any} */
export const jsonIn = (bytes) => (bytes.length === 0 ? null : JSON.parse(new TextDecoder().decode(bytes)));

/** @type {(path: string, signal?: AbortSignal, milliseconds?: number) => Promise<Uint8Array>} */
export const readBytes = (path, signal = undefined, milliseconds = patience.usual) =>
  exchange(`/api/v1${path}`, { signal }, milliseconds);

/** @type {<T>(path: string, signal?: AbortSignal, milliseconds?: number) => Promise<T>} */
export const get = (path, signal = undefined, milliseconds = undefined) =>
  readBytes(path, signal, milliseconds).then(jsonIn);

/**
 * A frozen master would carry a change out whenever it woke, so it is first asked if it is there.
 * @type {<T>(method: string, path: string, body?: object, headers?: Record<string, string>) => Promise<T>}
 */
export async function change(method, path, body = undefined, headers = {}) {
  await get('/caller');
  try {
    return jsonIn(await exchange(`/api/v1${path}`, { method, body: JSON.stringify(body), headers }, patience.long));
  } catch (error) {
    throw error instanceof Silence ? new Error(`${error.message}, though it may have taken the request`) : error;
  }
}

/** @type {<T>(path: string, body?: object) => Promise<T>} */
export const post = (path, body = undefined) => change('POST', path, body);

/**
 * For a dialog that starts a build: sending the same again, after a lost answer, gives the same build.
 * @type {(path: string) => (body: object) => Promise<Build>}
 */
export function starter(path) {
  /** @type {Map<string, string>} */
  const keys = new Map();
  return (body) => {
    const text = JSON.stringify(body);
    const key = keys.get(text) || crypto.getRandomValues(new Uint32Array(4)).join('-');
    keys.set(text, key);
    return change('POST', path, body, { 'Idempotency-Key': key });
  };
}

/**
 * Has the browser save the answer to any GET route, without passing it through the page.
 * @type {(path: string, name: string) => Promise<void>}
 */
export async function download(path, name) {
  /** @type {{url: string}} */
  const ticket = await post('/downloads', { path: `/api/v1${path}`, name });
  Object.assign(document.createElement('a'), { href: ticket.url, download: name }).click();
}

/** @type {(job: string) => string} */
export const jobPath = (job) => `/jobs/${encodeURIComponent(job)}`;

/** @type {(job: string, number: number | string) => string} */
export const buildPath = (job, number) => `${jobPath(job)}/builds/${number}`;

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

export function token() {
  return sessionStorage.getItem(tokenKey) || localStorage.getItem(tokenKey);
}

/** @type {(text: string, beyondThisTab: boolean) => void} */
export function keepToken(text, beyondThisTab) {
  (beyondThisTab ? localStorage : sessionStorage).setItem(tokenKey, text);
}

export function forgetToken() {
  sessionStorage.removeItem(tokenKey);
  localStorage.removeItem(tokenKey);
}

/** @type {(path: string, options?: RequestInit, bearer?: string | null) => Promise<Response>} */
export async function request(path, options = {}, bearer = token()) {
  const headers = { ...options.headers, Authorization: `Bearer ${bearer}` };
  const response = await fetch(`${prefix}/api/v1${path}`, { ...options, headers }).catch(() => {
    throw new Error("the master doesn't answer");
  });
  if (response.ok) return response;
  const body = await response.json().catch(() => ({}));
  throw new Refusal(response.status, body.error || `the server answered with ${response.status}`);
}

/** @type {<T>(path: string, signal?: AbortSignal) => Promise<T>} */
export async function get(path, signal = undefined) {
  return (await request(path, { signal })).json();
}

/** @type {<T>(path: string, body?: object) => Promise<T>} */
export async function post(path, body = undefined) {
  const response = await request(path, { method: 'POST', body: JSON.stringify(body) });
  return response.status === 204 ? null : response.json();
}

/** @type {Map<string, string>} The idempotency key of each request that has had no answer. */
const unanswered = new Map();

/**
 * For what starts a build: sending it again after a lost answer gives the same build.
 * @type {<T>(path: string, body: object) => Promise<T>}
 */
export async function postOnce(path, body) {
  const text = JSON.stringify(body);
  const key = unanswered.get(path + text) || crypto.getRandomValues(new Uint32Array(4)).join('-');
  unanswered.set(path + text, key);
  const response = await request(path, { method: 'POST', body: text, headers: { 'Idempotency-Key': key } });
  const answer = await response.json();
  unanswered.delete(path + text);
  return answer;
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

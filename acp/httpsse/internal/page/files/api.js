// Requests to the server.

// The token comes in the fragment, which a browser never sends. It is kept for
// reloads and other tabs, and taken out of the address, which people share.
export function takeToken() {
  const place = new URLSearchParams(location.hash.slice(1));
  if (!place.has('token')) return;
  localStorage.setItem('token', place.get('token'));
  place.delete('token');
  history.replaceState(null, '', place.size ? `#${place}` : '/');
}

// A Refusal is the server's own word that a request is wrong. Any other error is the network's.
export class Refusal extends Error {
  constructor({code, message}) {
    super(code === 'unauthorized' ? 'This page needs the server’s token. Open the address that “sluice serve” printed.' : message);
    this.code = code;
  }
}

export async function request(path, {headers, ...options} = {}) {
  const authorization = `Bearer ${encodeURIComponent(localStorage.getItem('token'))}`;
  const response = await fetch(`/api/sessions${path}`, {...options, headers: {...headers, authorization}});
  if (!response.ok) throw new Refusal((await response.json()).error);
  return response;
}

export const get = async (path, signal) => (await request(path, {signal})).json();

export const post = async (path, body = {}) => (await request(path, {method: 'POST', body: JSON.stringify(body)})).json();

export const explain = error => error instanceof TypeError ? 'The server does not answer. Is “sluice serve” still running?' : error.message;

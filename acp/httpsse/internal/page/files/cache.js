// Where the provider's cache missed, and why. Each request extends the one
// before it, so all of that one's input should be cached, unless something has changed it since.

import {duration} from './format.js';

// Providers cache in blocks, and nothing shorter than about this many tokens.
const minTokens = 1024;
// The shortest time for which the providers keep what they have cached.
const lifetimeMs = 5 * 60 * 1000;

export class CacheWatch {
  #last; // the latest request that the provider counted
  #causes = new Set(); // what has changed the conversation since
  #caches = false; // a provider that has never spoken of a cache cannot miss one

  disturb(cause) {
    this.#causes.add(cause);
  }

  // judge takes a request that has its usage, and returns its miss, if it was one.
  judge(request) {
    const last = this.#last, causes = [...this.#causes], {input, cached = 0, cacheWrite, estimated} = request.usage;
    if (estimated) return;
    this.#last = request;
    this.#causes.clear();
    this.#caches ||= cached > 0 || cacheWrite > 0;
    const expected = Math.min(last?.usage.input ?? 0, input), tokens = expected - cached;
    if (!this.#caches || tokens < Math.max(minTokens, expected / 10)) return;

    if (request.model !== last.model || request.provider !== last.provider) causes.push(`The model changed from ${last.model}.`);
    else if (request.effort !== last.effort) causes.push('The reasoning effort changed.');
    else if (request.changes !== last.changes) causes.push('The request took another form after a refusal.');
    const pause = request.start - last.end;
    if (pause > lifetimeMs) causes.push(`${duration(pause)} had passed since the last request, so the cache had probably expired.`);
    return {tokens, why: causes.join(' ') || 'Nothing on record explains it: the request only extended the last one.'};
  }
}

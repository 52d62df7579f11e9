// The sum of requests' usage.

export class Spending {
  input = 0;
  cached = 0;
  output = 0;
  cost = 0;
  priced = 0; // how many requests the cost covers
  unpriced = 0;
  estimated = false;

  add(usage) {
    for (const key of ['input', 'cached', 'output', 'cost']) this[key] += usage[key] ?? 0;
    this[usage.priced ? 'priced' : 'unpriced']++;
    this.estimated ||= !!usage.estimated;
  }
}

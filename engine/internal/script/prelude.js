// Gives a script its globals, and returns follow.
names => {
  const [print, show, call, list, describe, exit, fail] = ["print", "show", "call", "list", "describe", "exit", "fail"].map(name => {
    const f = globalThis["__" + name];
    delete globalThis["__" + name];
    return f;
  });

  const plain = (_, v) =>
    v instanceof Promise ? "[a promise that was not awaited]" :
    v instanceof Error || v instanceof RegExp || typeof v == "bigint" ? String(v) :
    v instanceof Map || v instanceof Set ? [...v] : v;
  const format = v => typeof (v = plain("", v)) == "object" ? JSON.stringify(v, plain) : String(v);
  const text = (...values) => { print(values.map(format).join(" ")) };

  const image = v => {
    const images = (v?.content ?? [v]).filter(block => typeof block?.data == "string");
    const fault = images.length ? images.map(block => show(block.data)).find(Boolean) : "give it a call's result, or a block with data in base64";
    if (fault) throw new TypeError("image: " + fault);
  };

  const waiting = new Map();
  const caller = name => (args = {}) => new Promise((resolve, reject) => {
    // The error is made now, while the stack has the script's line.
    waiting.set(call(name, JSON.stringify(args) ?? ""), {resolve, reject, error: new Error()});
  });
  // Any other name is called too, to be mended or refused like a model's.
  const tools = new Proxy(Object.fromEntries(names.map(name => [name, caller(name)])), {
    get: (known, name) => known[name] ?? (typeof name == "string" && name != "then" && name != "toJSON" ? caller(name) : undefined),
  });
  const describeTool = name => {
    const signature = describe(String(name));
    if (!signature) throw new Error(`there is no tool named "${name}"; ALL_TOOLS lists them`);
    return signature;
  };

  let all;
  Object.defineProperty(globalThis, "ALL_TOOLS", {configurable: true, get: () => all ??= JSON.parse(list())});
  Object.assign(globalThis, {
    tools, text, image, describeTool,
    exit: () => exit(),
    console: {log: text, info: text, warn: text, error: text, debug: text, dir: text, table: text},
  });

  const settle = (id, failed, json) => {
    const {resolve, reject, error} = waiting.get(id), value = JSON.parse(json);
    waiting.delete(id);
    failed ? reject(Object.assign(error, value)) : resolve(value);
  };

  // Ends the script when it completes, and returns the function by which Go settles a call.
  // If its last statement gave a promise, as main() does, that is the script's result.
  return function follow(completion) {
    completion
      .then(({value}) => value instanceof Promise ? value : undefined)
      .then(result => { if (result !== undefined) text(result); exit() })
      .catch(thrown => fail(thrown instanceof Error || thrown === null ? thrown : "Uncaught " + format(thrown)))
      .catch(fail);
    return settle;
  };
}

// Requests to the server, with the token if the user has given one.

export class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export const rememberToken = (token) => sessionStorage.setItem("token", token);

export function query(parameters) {
  const pairs = Object.entries(parameters).flatMap(([name, value]) =>
    [value ?? []].flat().map((one) => [name, one]),
  );
  return pairs.length ? `?${new URLSearchParams(pairs)}` : "";
}

async function request(path, parameters, signal) {
  const token = sessionStorage.getItem("token");
  const headers = token ? { authorization: `Bearer ${token}` } : {};
  const response = await fetch(`v1/${path}${query(parameters)}`, { headers, signal });
  if (!response.ok) throw new ApiError(response.status, (await response.json()).error);
  return response;
}

export const get = async (path, parameters = {}) => (await request(path, parameters)).json();

export const pause = (milliseconds) => new Promise((wake) => setTimeout(wake, milliseconds));

// Calls back with the names of republished people until the signal aborts, and with none after a
// lost connection. EventSource cannot send a token, so the stream is read by hand.
export async function watch(parameters, signal, onChange) {
  for (let again = false; !signal.aborted; again = true) {
    try {
      const response = await request("changes", parameters, signal);
      if (again) await onChange([]);
      const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
      let rest = "";
      for (let read = await reader.read(); !read.done; read = await reader.read()) {
        const messages = (rest + read.value).split("\n\n");
        rest = messages.pop();
        const names = messages
          .filter((message) => message.startsWith("data: "))
          .flatMap((message) => JSON.parse(message.slice("data: ".length)));
        if (names.length) await onChange(names);
      }
    } catch (error) {
      if (error.status === 401 || error.status === 403) return;
    }
    await pause(2000);
  }
}

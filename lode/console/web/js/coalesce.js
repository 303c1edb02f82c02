// coalesce returns a function that asks for work to be done. Runs never
// overlap and are a pause apart, and one always starts after the last request.
export function coalesce(pause, work) {
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    try {
      while (wanted) {
        wanted = false;
        await work();
        await new Promise((resolve) => setTimeout(resolve, pause));
      }
    } finally {
      running = false;
    }
  };
}

// Tells the reader what happened.

const problem = document.getElementById("problem");
problem.querySelector("button").addEventListener("click", clearProblem);

export function clearProblem() {
  problem.hidden = true;
}

export function showProblem(error) {
  if (error.name === "AbortError") return;
  problem.hidden = false;
  problem.querySelector("p").textContent = error.message;
}

// announce speaks to those who use a screen reader.
export function announce(text) {
  document.getElementById("announcer").textContent = text;
}

// action returns a listener that does some work, one at a time, and shows its
// failure. It disables nothing, since a disabled control loses the focus.
export function action(work) {
  let busy = false;
  return async (event) => {
    event.preventDefault();
    if (busy) return;
    const control = event.currentTarget;
    busy = control.ariaBusy = true;
    clearProblem();
    try {
      await work(event);
    } catch (error) {
      showProblem(error);
    } finally {
      busy = control.ariaBusy = false;
    }
  };
}

// Forms and buttons.

export function applyAsChosen(form) {
  // Arrow keys change a list at every step, so a keyboard's choices wait for Enter or for the button.
  let byKeyboard = false;
  form.addEventListener("keydown", () => (byKeyboard = true));
  form.addEventListener("pointerdown", () => (byKeyboard = false));
  form.addEventListener("change", (event) => event.target.matches("select") && !byKeyboard && form.requestSubmit());
  // After Back, a browser shows the fields as they were left, which is not what this page was drawn for.
  window.addEventListener("pageshow", (event) => event.persisted && form.reset());
  form.querySelector("[aria-invalid]")?.focus();
}

export function addCopyButton(example) {
  const button = Object.assign(document.createElement("button"), { className: "copy", textContent: "Copy" });
  button.setAttribute("aria-live", "polite");
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(example.textContent);
      button.textContent = "Copied";
    } catch {
      // Browsers keep the clipboard from a page that came from another machine over plain HTTP.
      getSelection().selectAllChildren(example);
      button.textContent = "Selected";
    }
  });
  button.addEventListener("blur", () => (button.textContent = "Copy"));
  example.after(button);
}
